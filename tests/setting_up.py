"""For the tests of init, upgrade and uninstall."""

from click.testing import CliRunner

from memgraph.app.main import program
from memgraph.facades.setup.wiring import wiring_report
from memgraph.facades.shared.environment import read_settings


def run(*arguments, code=0):
    done = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def snapshot(folder):
    skipped = {".git", ".memgraph"}
    paths = (path for path in folder.rglob("*") if not skipped & {*path.relative_to(folder).parts})
    return {path: path.is_file() and path.read_bytes() for path in paths}


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def problems():
    return [line for fine, line in wiring_report(read_settings()) if not fine]

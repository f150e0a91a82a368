"""For the tests of init, upgrade and uninstall."""

from memgraph.facades.setup.wiring import wiring_report
from memgraph.facades.shared.environment import read_settings


def snapshot(folder):
    skipped = {".git", ".memgraph"}
    paths = (path for path in folder.rglob("*") if not skipped & {*path.relative_to(folder).parts})
    return {path: path.is_file() and path.read_bytes() for path in paths}


def problems():
    return [line for fine, line in wiring_report(read_settings()) if not fine]

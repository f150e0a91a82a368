import os
import shutil

import pytest


@pytest.fixture
def in_repository(repository, monkeypatch):
    """With memgraph in an environment that is not activated."""
    monkeypatch.chdir(repository)
    others = [folder for folder in os.get_exec_path() if not shutil.which("memgraph", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(others))


@pytest.fixture
def on_path(in_repository, tmp_path, monkeypatch):
    """With a command on the PATH that looks like the one that pipx puts there."""
    command = tmp_path / "bin" / ("memgraph.exe" if os.name == "nt" else "memgraph")
    command.parent.mkdir()
    command.write_text("from memgraph.app.main import main\n")
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)

"""Builds memgraph and installs it outside the checkout, once per test run."""

import os
import subprocess
import sys

from filelock import FileLock
from support import ROOT

# Taken before the tests get their scratch HOME: installers need this machine's registry settings and caches.
REAL_ENVIRONMENT = dict(os.environ)


def run_installer(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), env=REAL_ENVIRONMENT, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def shared_folder(tmp_path_factory):
    """The same for every xdist worker."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base


def build(tmp_path_factory, pattern):
    """The sdist, and the wheel that is built from it."""
    folder = shared_folder(tmp_path_factory) / "dist"
    with FileLock(f"{folder}.lock"):
        if not any(folder.glob("*.whl")):
            run_installer(sys.executable, "-m", "build", "--installer", "uv", "--outdir", folder, ROOT)
    return next(folder.glob(pattern))


def install(tmp_path_factory, name, requirement):
    """Returns the path of the `memgraph` program in a fresh virtual environment."""
    venv = shared_folder(tmp_path_factory) / f"venv-{name}"
    program = venv / ("Scripts/memgraph.exe" if os.name == "nt" else "bin/memgraph")
    with FileLock(f"{venv}.lock"):
        if not program.exists():
            uv = [sys.executable, "-m", "uv", "--quiet"]
            run_installer(*uv, "venv", "--python", sys.executable, venv)
            run_installer(*uv, "pip", "install", "--python", venv, requirement, cwd=venv)
    return program

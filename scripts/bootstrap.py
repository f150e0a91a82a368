"""Sets up .venv in the checkout, with nothing but Python's standard library."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_in_venv(extras: str, *arguments: str) -> int:
    """Install the checkout with these extras, unless that is done, and run Python there."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("memgraph needs Python 3.11 or newer.")
    stamp = (
        VENV / f"installed-{hashlib.sha256((ROOT / 'pyproject.toml').read_bytes() + extras.encode()).hexdigest()[:12]}"
    )
    if not stamp.exists():
        print(f"Installing memgraph into {VENV}", file=sys.stderr)
        if not PYTHON.exists():
            venv.create(VENV, with_pip=True)
        target = f".[{extras}]" if extras else "."
        if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
            sys.exit("pip could not install the dependencies; see its message above.")
        stamp.touch()
    return subprocess.call([PYTHON, *arguments], cwd=ROOT)

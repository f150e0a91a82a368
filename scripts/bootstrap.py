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


def run_in_venv(extra: str, *arguments: str, optional_extra: str = "") -> int:
    """Install the checkout with its extras, unless that is done, and run Python there."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("memgraph needs Python 3.11 or newer.")
    if not _install(extra):
        sys.exit("pip could not install the dependencies; see its message above.")
    if optional_extra and not _install(optional_extra):
        print(f"Going on without the {optional_extra} extra, which pip could not install here.", file=sys.stderr)
    return subprocess.call([PYTHON, *arguments], cwd=ROOT)


def _install(extra: str) -> bool:
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extra.encode()).hexdigest()
    stamp = VENV / f"installed-{digest[:12]}"
    if stamp.exists():
        return True
    target = f".[{extra}]" if extra else "."
    print(f"Installing {target} into {VENV}", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", target], cwd=ROOT):
        return False
    stamp.touch()
    return True

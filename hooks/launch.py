"""Starts memgraph for the Claude Code plugin, with nothing but Python 3.9's standard library.

It runs the first that exists: the plugin's own environment, memgraph in this Python, memgraph on the PATH.
With none, the server installs the plugin's environment, once. A hook never installs or resolves anything.
"""

from __future__ import annotations

import importlib.util
import os
import sys
import time
import zlib

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
DATA = os.environ.get("CLAUDE_PLUGIN_DATA") or os.path.expanduser("~/.claude/plugins/data/memgraph-memgraph")
LOG = os.path.join(DATA, "install.log")
WINDOWS = os.name == "nt"
INSTALL_SECONDS = 900


def own_environment() -> str:
    """Each version of the plugin has its own."""
    with open(os.path.join(ROOT, "pyproject.toml"), "rb") as project:
        return os.path.join(DATA, f"venv-{zlib.crc32(project.read() + os.fsencode(ROOT)):08x}")


def python_of(environment: str) -> str:
    return os.path.join(environment, "Scripts/python.exe" if WINDOWS else "bin/python")


def is_ready(environment: str) -> bool:
    return os.path.exists(os.path.join(environment, "ready")) and os.path.exists(python_of(environment))


def is_importable() -> bool:
    # The name memgraph also belongs to an unrelated package.
    origin = getattr(importlib.util.find_spec("memgraph"), "origin", None)
    return bool(origin) and os.path.exists(os.path.join(os.path.dirname(origin or ""), "facades", "hooks"))


def on_path() -> str | None:
    """The database Memgraph has a command of the same name, which must not be started."""
    for folder in filter(os.path.isabs, os.get_exec_path()):
        path = os.path.join(folder, "memgraph.exe" if WINDOWS else "memgraph")
        if os.path.isfile(path) and os.path.getsize(path) < 1_000_000 and os.access(path, os.R_OK | os.X_OK):
            with open(path, "rb") as script:
                if b"from memgraph.app." in script.read():
                    return path
    return None


def become(command: list[str]) -> None:
    if not WINDOWS:
        os.execv(command[0], command)
    import subprocess

    sys.exit(subprocess.call(command))


def install(environment: str) -> None:
    """Runs in a process of its own, which outlasts a client that tires of waiting."""
    import glob
    import shutil
    import subprocess

    python = python_of(environment)
    if uv := shutil.which("uv"):
        create = [uv, "venv", "--python", ">=3.11", environment]
        add = [uv, "pip", "install", "--compile-bytecode", "--python", python]
    else:
        newer = (shutil.which(f"python3.{minor}") for minor in range(20, 10, -1))
        base = sys.executable if sys.hexversion >= 0x030B0000 else next(filter(None, newer), None)
        if not base:
            sys.exit("memgraph needs Python 3.11 or newer, or uv. Install one and restart Claude Code.")
        create = [base, "-m", "venv", environment]
        add = [python, "-m", "pip", "install", "--disable-pip-version-check"]
    shutil.rmtree(environment, ignore_errors=True)

    def succeeds(step: list[str]) -> bool:
        return subprocess.call(step, timeout=INSTALL_SECONDS / 3) == 0

    if not succeeds(create):
        sys.exit(f"This failed: {' '.join(create)}")
    # onnxruntime has no build for some Pythons and processors.
    if not succeeds([*add, f"{ROOT}[embeddings]"]):
        print("Installing without the embeddings extra; memories will be matched by keyword only.", flush=True)
        if not succeeds([*add, ROOT]):
            sys.exit(f"This failed: {' '.join([*add, ROOT])}")
    open(os.path.join(environment, "ready"), "w").close()
    # The one before this may still serve a running session.
    for older in sorted(glob.glob(os.path.join(glob.escape(DATA), "venv-*", "ready")), key=os.path.getmtime)[:-2]:
        shutil.rmtree(os.path.dirname(older), ignore_errors=True)


def install_in_turn(environment: str) -> None:
    """Sessions that start together take turns. The system frees SQLite's lock if its holder dies."""
    import sqlite3

    turn = sqlite3.connect(os.path.join(DATA, "install.lock"), timeout=INSTALL_SECONDS, isolation_level=None)
    turn.execute("BEGIN EXCLUSIVE")
    if not is_ready(environment):
        print(f"{time.ctime()}: installing {ROOT} into {environment}", flush=True)
        install(environment)


def install_and_wait(environment: str) -> None:
    import subprocess

    os.makedirs(DATA, exist_ok=True)
    print(f"Installing memgraph once; see {LOG}", file=sys.stderr, flush=True)
    with open(LOG, "ab") as log:
        command = [sys.executable, os.path.abspath(__file__), "--install"]
        subprocess.call(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=DATA, start_new_session=True)
    if not is_ready(environment):
        sys.exit(f"memgraph could not be installed. {LOG} says why; the next start tries again.")


def main(arguments: list[str]) -> None:
    environment = own_environment()
    if arguments == ["--install"]:
        return install_in_turn(environment)
    if not is_ready(environment):
        if is_importable():
            importlib.import_module("memgraph.__main__")  # which runs it, in any release
            return None
        if command := on_path():
            return become([command, *arguments])
        if arguments[:1] == ["hook"]:
            if arguments[1:2] == ["SessionStart"]:
                print(
                    "The memgraph plugin is not installed yet; its server does that once, in about a minute. "
                    f"If its tools are missing, reconnect it with /mcp. If they stay missing, see {LOG}"
                )
            return None
        install_and_wait(environment)
    return become([python_of(environment), "-P", "-m", "memgraph", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])

"""Starts work that outlives the command or hook that asks for it."""

import os
import sys
from collections.abc import Mapping


def start_module(module: str, *arguments: str, variables: Mapping[str, str] | None = None) -> None:
    import subprocess

    # The client waits for a hook's pipes to close, so the job gets none of them.
    subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # With no console at all, each program that the job starts would open a window for one.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )

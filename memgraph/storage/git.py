"""Read-only questions to git."""

from pathlib import Path

from memgraph.storage.programs import find_program


def ask_git(folder: Path, *arguments: str, seconds: float = 5) -> str | None:
    """What git prints, or None if git is missing, fails or takes too long."""
    import subprocess  # most calls never need it

    options = ["--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false"]
    try:
        command = [find_program("git"), *options, *arguments]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode("utf-8", "replace").strip() if done.returncode == 0 else None

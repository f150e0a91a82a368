"""Read-only questions to git."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from memgraph.errors import InvalidInput
from memgraph.storage.programs import find_program

# A partial clone would fetch what it lacks, were any protocol allowed.
_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")


def ask_git(folder: Path, *arguments: str, seconds: float = 5) -> str | None:
    """What git prints, or None if git is missing, fails or takes too long."""
    import subprocess  # most calls never need it

    try:
        command = [find_program("git"), *_OPTIONS, *arguments]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode("utf-8", "replace").strip() if done.returncode == 0 else None


def git_fields(folder: Path, *arguments: str, seconds: float = 5) -> list[str]:
    """The NUL-terminated fields that git prints. A failure is an error."""
    answer = ask_git(folder, *arguments, seconds=seconds)
    if answer is None:
        raise InvalidInput(f"`git {arguments[0]}` failed in {folder}. Check the repository with `git status`.")
    return [field for field in answer.split("\0") if field]


def find_commit(folder: Path, ref: str, seconds: float = 5) -> str | None:
    """The hash of the commit that a branch, a tag or any other revision names."""
    return ask_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", seconds=seconds)


def stream_git(folder: Path, *arguments: str, lines: Iterable[str] = ()) -> Iterator[str]:
    """The NUL-terminated fields that git prints, as they come. `lines` are its input."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write("".join(f"{line}\n" for line in lines).encode())
        given.seek(0)
        command = [find_program("git"), *_OPTIONS, *arguments]
        with subprocess.Popen(command, cwd=folder, stdin=given, stdout=subprocess.PIPE, stderr=errors) as process:
            assert process.stdout
            rest = b""
            while chunk := process.stdout.read(16_384):
                *fields, rest = (rest + chunk).split(b"\0")
                yield from (field.decode("utf-8", "replace") for field in fields)
        if process.returncode:
            errors.seek(0)
            said = errors.read(500).decode("utf-8", "replace").strip()
            raise InvalidInput(f"git {arguments[0]} failed in {folder}: {said}. `git fsck` may say why.", code="git")

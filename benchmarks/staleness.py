"""Anchors notes to the functions of a real repository, moves on through its history, and counts the stale ones.

python -m benchmarks.staleness REPOSITORY [--language python|rust|go] [--commits 300] [--functions 300]

What really changed is found without memgraph: by Python's own parser, or for Rust and Go by the indentation that
their formatters keep, with git's account of renamed files. The baseline calls a note stale if its file changed.
"""

import argparse
import ast
import contextlib
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from memgraph import Memory

_SUFFIXES = {"python": ".py", "rust": ".rs", "go": ".go"}
_HEADERS = {
    ".rs": r"^( *)(?:pub(?:\(\w+\))? )?(?:const |async |unsafe )*fn (\w+)[^;{]*\{$",
    ".go": r"^()func (?:\([^)]*\) )?(\w+).*[{(]$",
}
_BATCH = 50

Function = tuple[str, str]  # path and name


def git(folder: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, encoding="utf-8").stdout


def python_functions(node: ast.AST, scope: str = "") -> Iterator[tuple[str, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield scope + child.name, ast.dump(child)
        else:
            yield from python_functions(child, f"{scope}{child.name}." if isinstance(child, ast.ClassDef) else scope)


def indented_functions(text: str, suffix: str) -> Iterator[tuple[str, str]]:
    """From the header to the next closing brace as far in, without comments and white space."""
    for header in re.finditer(_HEADERS[suffix], text, re.MULTILINE):
        end = text.find(f"\n{header[1]}}}\n", header.end())
        code = re.sub(r"(?<!\S)//.*", "", text[header.start() : end])
        yield header[2], re.sub(r"\s", "", code)


def functions_in(checkout: Path, suffix: str) -> dict[Function, list[str]]:
    """The code of each. A name that a file uses twice has two."""
    found: dict[Function, list[str]] = {}
    for path in git(checkout, "ls-files", "-z", f"*{suffix}").split("\0")[:-1]:
        with contextlib.suppress(SyntaxError, UnicodeError):
            text = (checkout / path).read_text("utf-8")
            functions = python_functions(ast.parse(text)) if suffix == ".py" else indented_functions(text, suffix)
            for name, code in functions:
                found.setdefault((path, name), []).append(code)
    return found


def changed_files(checkout: Path, start: str, end: str) -> dict[str, str]:
    """Each with the path that it has at the end."""
    listing = git(checkout, "-c", "core.quotePath=false", "diff", "--name-status", "-M", "-l0", start, end)
    rows = [line.split("\t") for line in listing.splitlines()]
    return {row[1]: row[-1] for row in rows}


def write_notes(memory: Memory, functions: list[Function]) -> dict[str, Function]:
    notes = {f"Note {number}": function for number, function in enumerate(functions)}
    steps = [
        {
            "tool": "memory_store_resource",
            "params": {
                "model": "Pattern",
                "properties": {"name": title, "description": f"Take care when you call {name}."},
                "files": [f"{path}#{name}"],
                "force": True,
            },
        }
        for title, (path, name) in notes.items()
    ]
    for first in range(0, len(steps), _BATCH):
        memory.batch(steps[first : first + _BATCH])
    return notes


def report(label: str, flagged: set[Function], changed: set[Function], others: set[Function]) -> None:
    found, false = len(flagged & changed), len(flagged & others)
    print(
        f"{label:12} stale: {found} of {len(changed)} changed or gone ({found / max(len(changed), 1):.1%}),"
        f" {false} of {len(others)} others ({false / max(len(others), 1):.1%})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--language", choices=_SUFFIXES, default="python")
    parser.add_argument("--commits", type=int, default=300, help="how far back to begin, along first parents")
    parser.add_argument("--functions", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    suffix = _SUFFIXES[options.language]

    with tempfile.TemporaryDirectory() as scratch:
        checkout = Path(scratch) / "checkout"
        git(Path(scratch), "clone", "--shared", "--no-checkout", str(options.repository.resolve()), "checkout")
        start, end = git(checkout, "rev-parse", f"HEAD~{options.commits}", "HEAD").split()
        git(checkout, "checkout", start)
        before = functions_in(checkout, suffix)
        unique = sorted(function for function, codes in before.items() if len(codes) == 1)
        chosen = random.Random(options.seed).sample(unique, min(options.functions, len(unique)))
        with contextlib.chdir(checkout), Memory(Path(scratch) / "store") as memory:
            notes = write_notes(memory, chosen)
            git(checkout, "checkout", end)
            began = time.perf_counter()
            stale = {notes[entry["name"]]: entry["changes"] for entry in memory.call("memory_stale")["stale"]}
            seconds = time.perf_counter() - began
        after = functions_in(checkout, suffix)
        moved = changed_files(checkout, start, end)

    fates = {}
    for path, name in chosen:
        codes = after.get((moved.get(path, path), name), [])
        fates[path, name] = "same" if before[path, name][0] in codes else "changed" if codes else "gone"
    changed = {function for function, fate in fates.items() if fate != "same"}
    others = set(chosen) - changed
    renamed = sum(moved.get(path, path) != path for path, _ in chosen)
    print(
        f"{start[:8]}..{end[:8]}: {dict(Counter(fates.values()))}; {renamed} in renamed files; {seconds:.1f} s to check"
    )
    report("memgraph", set(stale), changed, others)
    report("file changed", {function for function in chosen if function[0] in moved}, changed, others)
    for function in sorted(changed ^ stale.keys()):
        print(f"  {'#'.join(function)}: {fates[function]}, but {stale.get(function, ['fresh'])[0]}")


if __name__ == "__main__":
    main()

"""What a tool call did, whichever client names the tool and its arguments."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memgraph.facades.hooks.event import EDIT, MEMORY, READ, SEARCH, SHELL, ToolCall

_NAMES = {
    READ: "read readfile readmanyfiles view notebookread",
    SEARCH: "grep glob rg grepsearch searchfilecontent filesearch semanticsearch",
    EDIT: "edit multiedit write notebookedit writefile replace create createfile strreplace strreplaceeditor delete "
    "replacestringinfile multireplacestringinfile inserteditintofile editfiles editnotebookfile applypatch patch",
    SHELL: "bash powershell shell runshellcommand runinterminal runterminalcommand execcommand shellcommand",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_PATH_KEYS = "file_path filePath path notebook_path absolute_path target_file files paths include replacements".split()
_PATCH_KEYS = ("command", "input", "patch", "patchText")
_FOLDER_KEYS = ("workdir", "working_directory", "cwd", "dir_path", "directory")
_OUTPUT_KEYS = (
    "llmContent",
    "text_result_for_llm",
    "text",
    "stdout",
    "stderr",
    "output",
    "content",
    "error",
    "message",
)
_MOST_PATHS = 40


def tool_call(name: str, given: Any, output: Any, failed: bool | None, folder: str) -> ToolCall:
    kind = _KINDS.get(name.lower().replace("_", ""), "")
    if "memgraph" in name or re.match(r"MCP:(memory|graph|state)_", name):
        return ToolCall(name, MEMORY, output=output_text(output), failed=failed)
    arguments = as_object(given) or {"command": given}  # a patch may come as bare text
    for key in _FOLDER_KEYS:
        if isinstance(arguments.get(key), str):
            folder = os.path.join(folder, arguments[key])
    folder = os.path.normpath(folder)
    if kind == SHELL:
        from memgraph.facades.hooks.shell import files_of_command

        command = _command(arguments.get("command") or arguments.get("cmd"))
        paths = files_of_command(command, folder)[:_MOST_PATHS]
        return ToolCall(name, kind, paths, command, output_text(output), failed)
    paths = [os.path.normpath(os.path.join(folder, path)) for path in _paths(arguments)] if kind else []
    if kind == EDIT and not paths:
        from memgraph.facades.hooks.shell import patched_files

        paths = patched_files("\n".join(_command(arguments.get(key)) for key in _PATCH_KEYS), folder)
    return ToolCall(name, kind, paths[:_MOST_PATHS], failed=failed)


def as_object(value: Any) -> dict[str, Any]:
    """Some clients send an object as JSON text."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def output_text(output: Any) -> str:
    if isinstance(output, list):
        return "\n".join(map(output_text, output))
    if fields := as_object(output):
        return "\n".join(output_text(fields[key]) for key in _OUTPUT_KEYS if fields.get(key))
    return output.encode("utf-8", "replace").decode() if isinstance(output, str) else ""


def _command(given: Any) -> str:
    if isinstance(given, list):
        import shlex

        return shlex.join(map(str, given))
    return given if isinstance(given, str) else ""


def _paths(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _paths([value.get(key) for key in _PATH_KEYS])
    elif isinstance(value, list):
        for entry in value:
            yield from _paths(entry)
    elif isinstance(value, str) and value and "\0" not in value:
        yield os.path.expanduser(value)

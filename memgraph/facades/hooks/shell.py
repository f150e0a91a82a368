"""The files that a shell command or a patch reads or edits. Nothing is run, so this errs on the side of silence."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from memgraph.storage.paths import from_git_bash

_LONGEST, _MOST_MATCHES, _DEEPEST = 20_000, 20, 3
_OPERATORS = "();<>|&\n"
_OPENERS = frozenset(
    "cat bat batcat head tail less more nl tac cut sort uniq diff cmp wc xxd od strings tee touch cp mv rm patch "
    "truncate vi vim nano type get-content gc set-content add-content out-file copy-item move-item remove-item "
    "rename-item del".split()
)
# Their first argument is a pattern or a program, unless an option gives that.
_FILTERS = frozenset("grep egrep fgrep rg ag ack sed gsed awk gawk perl jq yq select-string sls findstr".split())
_PATTERN_OPTIONS = ("-e", "-f", "--regexp", "--expression", "--file", "-pattern")
_PATH_OPTIONS = ("-path", "-literalpath")
_GIT_OPENERS = ("show", "diff", "blame", "grep", "checkout", "restore", "mv", "rm")
_INTERPRETER = re.compile(r"python[\d.]*|py|node|ruby|deno|bun")
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell", "cmd")
_CHANGE_FOLDER = ("cd", "pushd", "set-location", "sl", "chdir", "push-location")
_PREFIX = re.compile(r"\w+=.*|sudo|env|time|nice|command|exec|xargs|timeout|do|then|else|if|while|[!{]|\d+[sm]?|-.*")
_HEREDOC = re.compile(r"""<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2[ \t]*(?=\n|$)|$)""", re.DOTALL)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_QUOTED_PATH = re.compile(r"""['"]([\w./-]+\.\w+)\\?['"]""")


def patched_files(patch: str, folder: str) -> list[str]:
    """Of a patch in the form that apply_patch takes."""
    return [_absolute(folder, path) for path in _PATCHED.findall(patch)]


def files_of_command(command: str, folder: str, depth: int = 0) -> list[str]:
    """Absolute paths. Some are other arguments, which name no file."""
    found: list[str] = []
    start = folder
    outer_folders: list[str] = []
    for words, redirected, operator in _simple_commands(command[:_LONGEST]):
        program, arguments = _program(words)
        if program in _CHANGE_FOLDER:
            folder = _entered(folder, arguments)
        elif program in _SHELLS and depth < _DEEPEST:
            found += files_of_command(_script(arguments), folder, depth + 1)
        elif program in ("apply_patch", "applypatch"):
            found += patched_files(command, folder)
        elif program == "git":
            found += _files_of_git(arguments, folder)
        else:
            names = _named_files(program, arguments, command)
            found += [path for name in names for path in _expanded(name, folder, start)]
        found += [_absolute(folder, name) for name in redirected]
        for character in operator:
            if character == "(":
                outer_folders.append(folder)
            elif character == ")" and outer_folders:
                folder = outer_folders.pop()
    return list(dict.fromkeys(found))


def _simple_commands(command: str) -> Iterator[tuple[list[str], list[str], str]]:
    """The words of each, the files that it redirects, and the operator that ends it."""
    words: list[str] = []
    redirected: list[str] = []
    redirection = ""
    for token in _tokens(command):
        if not token or token.strip(_OPERATORS):
            if not redirection:
                words.append(token)
            elif not redirection.endswith(("&", "<<")):
                redirected.append(token)
            redirection = ""
        elif token.strip("&|") in ("<", ">", ">>", "<<<"):
            redirection = token
        else:
            yield words, redirected, token
            words, redirected = [], []
    yield words, redirected, ""


def _tokens(command: str) -> Iterator[str]:
    text = _HEREDOC.sub(r" \3", command.replace("\r\n", "\n"))
    text = re.sub(r"(?m)(^|\s)#[^\n'\"]*$|^\s*#.*$|\\\n", " ", text)
    text = re.sub(r"\\(?=[\w.])", "/", text)  # a Windows path, and no escape
    lexer = shlex.shlex(text, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    lexer.commenters = ""
    with suppress(ValueError):  # an open quote
        yield from lexer


def _program(words: list[str]) -> tuple[str, list[str]]:
    for place, word in enumerate(words):
        if not _PREFIX.fullmatch(word):
            return word.rpartition("/")[2].lower().removesuffix(".exe"), words[place + 1 :]
    return "", []


def _script(arguments: list[str]) -> str:
    for place, argument in enumerate(arguments):
        if re.fullmatch(r"-[a-z]?c|-command|/c", argument.lower()):
            return " ".join(arguments[place + 1 :])
    return ""


def _operands(arguments: list[str]) -> list[str]:
    return [argument for argument in arguments if argument and not argument.startswith("-")]


def _entered(folder: str, arguments: list[str]) -> str:
    """A client may report the folder that its shell is in afterwards. Then a relative target is not found in it."""
    if len(arguments) > 1 and arguments[0].lower() == "/d":  # cmd's option to change the drive too
        arguments = arguments[1:]
    target = next(iter(_operands(arguments)), "~")
    path = _absolute(folder, target)
    is_there_already = not os.path.isdir(path) and folder.endswith(os.sep + os.path.normpath(target))
    return folder if is_there_already else path


def _named_files(program: str, arguments: list[str], command: str) -> list[str]:
    if program in _OPENERS:
        return [
            name for operand in _operands(arguments) for name in (operand, *operand.split(","))
        ]  # a,b in PowerShell
    if _INTERPRETER.fullmatch(program):
        is_inline = not _operands(arguments) or arguments[0] in ("-c", "-e", "-")
        return _QUOTED_PATH.findall(command[:_LONGEST]) if is_inline else []
    return _files_of_filter(arguments) if program in _FILTERS else []


def _files_of_filter(arguments: list[str]) -> list[str]:
    files = []
    operands = []
    has_pattern = False
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before in _PATTERN_OPTIONS or before.lower() == "-pattern":
            has_pattern = True
        elif before.lower() in _PATH_OPTIONS:
            files.append(argument)
        elif before not in ("-A", "-B", "-C", "-m", "-g", "--glob", "--include", "--exclude"):
            operands += _operands([argument])
    return files + (operands if has_pattern else operands[1:])


def _files_of_git(arguments: list[str], folder: str) -> list[str]:
    if arguments[:1] == ["-C"] and len(arguments) > 1:
        return _files_of_git(arguments[2:], _absolute(folder, arguments[1]))
    action, *operands = _operands(arguments) or [""]
    if action not in _GIT_OPENERS:
        return []
    return [_absolute(folder, re.sub(r"^[\w./~^-]{2,}:", "", operand)) for operand in operands]


def _expanded(name: str, folder: str, start: str) -> list[str]:
    path = _absolute(folder, name)
    if "*" in name or "?" in name:
        import glob

        matches = glob.iglob(from_git_bash(name).replace("[", "[[]"), root_dir=folder)
        return sorted(_absolute(folder, match) for match in islice(matches, _MOST_MATCHES))
    # After `cd ..`, the folder that the client reports may be the new one already.
    went_up = start.startswith(folder + os.sep)
    return [_absolute(start, name) if went_up and not os.path.exists(path) else path]


def _absolute(folder: str, name: str) -> str:
    name = re.sub(r"^\$\{?(PWD|pwd)\}?(?=/)", ".", name.replace("\0", ""))
    return os.path.normpath(os.path.join(folder, os.path.expanduser(from_git_bash(name))))

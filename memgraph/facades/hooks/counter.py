"""The context-counter extension: keeps the session's context file from falling behind."""

import os
import re
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memgraph.facades.hooks.event import Event, number

# PostToolUse events run side by side, so each appends a letter to a file, which Stop empties.
_DUG, _STORED = "d", "s"
_DIGGING_TOOLS = ("Grep", "Glob", "Read")
_DIGGING_COMMAND = re.compile(
    r"(?:^|[;&(\n]|\|\|)\s*(?:\w+=\S*\s+)*(?:(?:sudo|git|xargs)\s+)?(?:\S*/)?(?:rg|e?grep|find|fd|ag|"
    r"cat(?!\s*(?:>|<<))|head|tail|tree|ls|sed -n)\s*(?:\s|$)"
)
_SESSION_MARK = re.compile(r"_\d\d-\d\d_[0-9a-f]{6}\.md$")
_READS = ("memory_recall", "memory_search", "graph_understand", "graph_semantic_search")
_ENTRY = """\
- Decision: what was chosen
  rationale: why
  concepts: topic, topic
- Pattern: a trap, a technique, or where something is in the code
  description: what to know
- Preference: how the user wants things done
  description: what they said"""
_TOOLS = "graph_batch or memory_store_resource"


def handle(event: Event) -> None:
    handlers = {
        "SessionStart": _give_protocol,
        "UserPromptSubmit": _count_prompt,
        "PostToolUse": _count_tool,
        "Stop": _ask_if_overdue,
        "PreCompact": _ask_to_keep,
    }
    if handler := handlers.get(event.name):
        handler(event)


def _log_file(event: Event) -> Path | None:
    """None with a remote server, which cannot read this machine's files."""
    from memgraph.features.distill.folder import context_folder

    if event.remote:
        return None
    if not isinstance(event.state.get("log"), str):
        mark = f"{zlib.crc32(event.session_id.encode()) & 0xFFFFFF:06x}"
        event.state["log"] = f"{event.settings.project}__{datetime.now():%Y-%m-%d_%H-%M}_{mark}.md"
    return context_folder(event.settings).path / str(event.state["log"])


def _last_logged(event: Event) -> int:
    """When the context files last changed, apart from those of other sessions."""
    from memgraph.features.distill.folder import context_folder

    if not (own := _log_file(event)):
        return 0
    paths = [
        path for path in context_folder(event.settings).files() if path == own or not _SESSION_MARK.search(path.name)
    ]
    times = [0]
    for path in (*paths, own.parent / "archive" / own.name):
        with suppress(OSError):
            times.append(path.stat().st_mtime_ns)
    return max(times)


def _begin_watching(event: Event) -> None:
    if not isinstance(event.state.get("logged"), int):
        event.state["logged"] = _last_logged(event)


def _give_protocol(event: Event) -> None:
    from memgraph.features.distill.folder import context_folder

    event.files.sweep_sessions()
    if not (path := _log_file(event)):
        return
    folder = context_folder(event.settings)
    text = (
        f"Keep a context log in {path} (create it when there is something to keep). It is distilled into memory "
        f"by itself. Append what a later session would need, never recalled text or secrets:\n{_ENTRY}\n"
        "Link with a line such as `supersedes: Decision/name`. Any other bullet is kept as a note."
    )
    if waiting := [other for other in folder.files() if other != path][2:]:
        text += f" {len(waiting) + 2} earlier logs are pending; memory_distill lists what needs you."
    event.parts.append(text)
    _begin_watching(event)
    if folder.project and (folder.project / "commits").is_dir():
        with suppress(OSError):
            folder.prepare()


def _count_prompt(event: Event) -> None:
    from memgraph.search.relevance import has_topic

    if has_topic(event.prompt):
        event.state["prompts"] = _count(event, "prompts") + 1
    _begin_watching(event)
    # A turn that was interrupted had no Stop; its digging is not this turn's.
    if event.prompt and _STORED in _take_activity(event):
        event.state["prompts"] = 1


def _count(event: Event, key: str) -> int:
    return value if isinstance(value := event.state.get(key), int) else 0


def _count_tool(event: Event) -> None:
    tool, given = event.text("tool_name"), event.payload.get("tool_input")
    arguments = given if isinstance(given, dict) else {}
    letter = ""
    if tool in _DIGGING_TOOLS or (tool == "Bash" and _DIGGING_COMMAND.search(str(arguments.get("command"))[:5_000])):
        letter = _DUG
    elif tool.startswith("mcp__") and "memgraph" in tool:
        reply = str(event.payload.get("tool_response"))[:20_000]
        if tool.endswith(_READS):
            event.record |= {
                "looked_up": tool.rpartition("__")[2],
                "found": re.findall(r"\[\w+ ([0-9a-f]{8})", reply)[:3],
            }
        elif re.search(r"Committed [0-9a-f]{8}", reply):
            letter = _STORED
    if letter:
        event.files.append(event.files.session(event.session_id, "activity"), letter)


def _take_activity(event: Event) -> str:
    path = event.files.session(event.session_id, "activity")
    try:
        letters = path.read_bytes().decode("ascii", "replace")
        path.unlink()
    except FileNotFoundError:
        return ""
    return letters


def _ask_if_overdue(event: Event) -> None:
    if not event.payload:
        return
    _begin_watching(event)
    activity, logged = _take_activity(event), _last_logged(event)
    wrote, digs, prompts = logged > event.state["logged"], activity.count(_DUG), _count(event, "prompts")
    event.state["logged"] = logged
    if wrote or _STORED in activity:
        event.state["prompts"] = 0
        event.record["logged"] = True
        if wrote:
            from memgraph.facades.hooks.background import start_distill

            start_distill(event.settings)  # so that the next session's brief has it
        return
    if "continued" in event.record:
        return
    dug = digs >= number("MEMGRAPH_HOOK_DIGS", 8)
    pressed = (
        prompts and not event.state.get("pressed") and _context_tokens(event) >= number("MEMGRAPH_HOOK_TOKENS", 140_000)
    )
    if not (dug or pressed or prompts >= number("MEMGRAPH_HOOK_PROMPTS", 3)):
        return
    event.state.update(prompts=0, pressed=bool(pressed or event.state.get("pressed")))
    event.record["asked"] = "dig" if dug else "overdue"
    path = _begin_file(event)
    if dug:
        ask = (
            f"This turn searched and read {digs} times and left no trace. If a later session would dig the same way, "
            "keep what you found"
        )
        form = (
            "- Pattern: the question that the dig answered\n  kind: trace\n  description: the answer, with its files\n"
            "  aliases: other ways to ask it\n  anchorPath: the main file"
        )
    else:
        ask, form = (
            "The context log is behind. Keep what was decided, learned or ruled out since it was last written",
            _ENTRY,
        )
    where = f"Append it to {path}, or use {_TOOLS}" if path else f"Use {_TOOLS}"
    event.parts.append(
        f"memgraph: {ask}. {where}:\n{form}\n"
        "Give a failed attempt to state_record as a dead_end. If nothing is worth keeping, just stop."
    )


def _begin_file(event: Event) -> Path | None:
    from memgraph.features.distill.folder import context_folder

    if not (path := _log_file(event)):
        return None
    try:
        context_folder(event.settings).prepare()
        with open(path, "x", encoding="utf-8") as file:
            file.write(f"---\ncreated: {datetime.now():%Y-%m-%dT%H:%M}\ndistilled: false\n---\n\n")
    except FileExistsError:
        pass
    except OSError as error:
        event.fail(error)
        return None
    event.state["logged"] = _last_logged(event)  # beginning it is no entry
    return path


def _context_tokens(event: Event) -> int:
    """The size of the latest request, from the end of the transcript."""
    path = os.path.expanduser(event.text("transcript_path"))
    if not os.path.isfile(path):
        return 0
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 200_000))
        usage = file.read().rpartition(b'"usage":')[2][:2_000]
    kinds = (rb"input_tokens", rb"cache_read_input_tokens", rb"cache_creation_input_tokens")
    return sum(int(found[1]) for kind in kinds if (found := re.search(rb'"%s":\s*(\d+)' % kind, usage)))


def _ask_to_keep(event: Event) -> None:
    event.state["pressed"] = False
    event.record["asked"] = "compaction"
    event.parts.append(
        "In the summary, keep every decision, dead end, preference and finding that is not yet in memgraph or its "
        "context log, each with its reason and file paths, under the heading 'Not yet logged'."
    )

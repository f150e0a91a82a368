"""The context-counter extension: keeps the session's context file from falling behind."""

import re
import zlib
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memgraph.facades.hooks import event as events
from memgraph.facades.hooks.clients import transcript_end
from memgraph.facades.hooks.hook import Hook, number

# PostToolUse events run side by side, so each appends a letter to a file, which Stop empties.
_DUG, _STORED = "d", "s"
_DIGGING_COMMAND = (
    r"(?:^|[;&(\n]|\|\|)\s*(?:\w+=\S*\s+)*(?:(?:sudo|git|xargs)\s+)?(?:\S*/)?(?:rg|e?grep|find|fd|ag|"
    r"cat(?!\s*(?:>|<<))|head|tail|tree|ls|sed -n|Get-Content|Select-String)\s*(?:\s|$)"
)
_SESSION_MARK = re.compile(r"_\d\d-\d\d_[0-9a-f]{6}\.md$")
_READS = ("memory_recall", "memory_search", "graph_understand", "graph_semantic_search")
_USUAL_WINDOW, _NEARLY_FULL = 200_000, 0.7
_FORM = "- Gotcha: ...\n- Decision: ...\n  rationale: ...\n- Dead end: ..."


def handle(hook: Hook) -> None:
    handlers = {
        events.START: _name_the_log,
        events.PROMPT: _count_prompt,
        events.TOOL: _count_tool,
        events.STOP: _ask_if_overdue,
        events.COMPACT: _ask_to_keep,
    }
    if handler := handlers.get(hook.event.name):
        handler(hook)


def _log_file(hook: Hook) -> Path | None:
    """None with a remote server, which cannot read this machine's files."""
    from memgraph.features.distill.folder import context_folder

    if hook.remote:
        return None
    if not isinstance(hook.state.get("log"), str):
        mark = f"{zlib.crc32(hook.event.session_id.encode()) & 0xFFFFFF:06x}"
        hook.state["log"] = f"{hook.settings.project}__{datetime.now():%Y-%m-%d_%H-%M}_{mark}.md"
    return context_folder(hook.settings).path / str(hook.state["log"])


def _last_logged(hook: Hook) -> int:
    """When the context files last changed, apart from those of other sessions."""
    from memgraph.features.distill.folder import context_folder

    if not (own := _log_file(hook)):
        return 0
    paths = [
        path for path in context_folder(hook.settings).files() if path == own or not _SESSION_MARK.search(path.name)
    ]
    times = [0]
    for path in (*paths, own.parent / "archive" / own.name):
        with suppress(OSError):
            times.append(path.stat().st_mtime_ns)
    return max(times)


def _begin_watching(hook: Hook) -> None:
    if not isinstance(hook.state.get("logged"), int):
        hook.state["logged"] = _last_logged(hook)


def _name_the_log(hook: Hook) -> None:
    from memgraph.features.distill.folder import context_folder

    hook.files.sweep_sessions()
    if not (path := _log_file(hook)):
        return
    folder = context_folder(hook.settings)
    text = f"If memory_remember is not at hand, append bullets to the context log {path}"
    if waiting := [other for other in folder.files() if other != path][2:]:
        text += f"\n{len(waiting) + 2} earlier logs are pending; memory_distill lists what needs you."
    hook.reply.parts.append(text)
    _begin_watching(hook)
    if folder.project and (hook.settings.in_database or (folder.project / "commits").is_dir()):
        with suppress(OSError):
            folder.prepare()


def _count_prompt(hook: Hook) -> None:
    from memgraph.search.relevance import has_topic

    if has_topic(hook.event.prompt):
        hook.state["prompts"] = _count(hook, "prompts") + 1
    _begin_watching(hook)
    # A turn that was interrupted had no Stop; its digging is not this turn's.
    if hook.event.prompt and _STORED in _take_activity(hook):
        hook.state["prompts"] = 1
    if hook.event.prompt and hook.state.get("reminder"):
        hook.reply.parts.append(str(hook.state.pop("reminder")))


def _count(hook: Hook, key: str) -> int:
    return value if isinstance(value := hook.state.get(key), int) else 0


def _count_tool(hook: Hook) -> None:
    tool = hook.event.tool
    letter = ""
    if tool.kind in (events.READ, events.SEARCH) or (
        tool.command and re.search(_DIGGING_COMMAND, tool.command[:5_000])
    ):
        letter = _DUG
    elif tool.kind == events.MEMORY:
        reply = tool.output[:20_000]
        looked_up = [name for name in _READS if tool.name.endswith(name)]
        if looked_up:
            hook.reply.record |= {"looked_up": looked_up[0], "found": re.findall(r"\[\w+ ([0-9a-f]{8})", reply)[:3]}
        elif re.search(r"Committed [0-9a-f]{8}|^(Already r|R)emembered", reply):
            letter = _STORED
    if re.search(r"memgraph (remember|record) ", tool.command):
        letter = _STORED
    if letter:
        hook.files.append(hook.files.session(hook.event.session_id, "activity"), letter)


def _take_activity(hook: Hook) -> str:
    path = hook.files.session(hook.event.session_id, "activity")
    try:
        letters = path.read_bytes().decode("ascii", "replace")
        path.unlink()
    except FileNotFoundError:
        return ""
    return letters


def _ask_if_overdue(hook: Hook) -> None:
    if not hook.event.payload:
        return
    _begin_watching(hook)
    activity, logged = _take_activity(hook), _last_logged(hook)
    wrote, digs, prompts = logged > hook.state["logged"], activity.count(_DUG), _count(hook, "prompts")
    hook.state["logged"] = logged
    if wrote or _STORED in activity:
        hook.state["prompts"] = 0
        hook.state.pop("reminder", None)
        hook.reply.record["logged"] = True
        if wrote:
            from memgraph.facades.hooks.background import start_distill

            start_distill(hook.settings)  # so that the next session's brief has it
        return
    if hook.event.continued:
        return
    dug = digs >= number("MEMGRAPH_HOOK_DIGS", 8)
    pressed = prompts and not hook.state.get("pressed") and _is_nearly_full(hook)
    if not (dug or pressed or prompts >= number("MEMGRAPH_HOOK_PROMPTS", 3)):
        return
    hook.state.update(prompts=0, pressed=bool(pressed or hook.state.get("pressed")))
    hook.reply.record["asked"] = "dig" if dug else "overdue"
    if dug:
        ask = f"The last turn searched and read {digs} times and left no trace. If a later session would dig the same "
        ask += "way, keep the answer with memory_remember, naming its files."
    else:
        ask = "Nothing was remembered lately. Keep what was decided, learned or ruled out with memory_remember."
    if not hook.event.attended:  # a forced turn would replace the answer, so it waits for a next prompt
        hook.state["reminder"] = f"{events.REMINDER}{ask} If nothing is worth keeping, just go on."
        return
    path = _begin_file(hook)
    log = f" Or append it to {path}, as in:\n{_FORM}\n" if path else " "
    hook.reply.parts.append(f"{events.REMINDER}{ask}{log}If nothing is worth keeping, just stop.")


def _begin_file(hook: Hook) -> Path | None:
    from memgraph.features.distill.folder import context_folder

    if not (path := _log_file(hook)):
        return None
    try:
        context_folder(hook.settings).prepare()
        with open(path, "x", encoding="utf-8") as file:
            file.write(f"---\ncreated: {datetime.now():%Y-%m-%dT%H:%M}\ndistilled: false\n---\n\n")
    except FileExistsError:
        pass
    except OSError as error:
        hook.reply.fail(error)
        return None
    hook.state["logged"] = _last_logged(hook)  # beginning it is no entry
    return path


def _is_nearly_full(hook: Hook) -> bool:
    """By the size of the latest request, from the end of the transcript."""
    usage = transcript_end(hook.event.transcript).rpartition(b'"usage":')[2][:2_000]
    kinds = (rb"input_tokens", rb"cache_read_input_tokens", rb"cache_creation_input_tokens")
    tokens = sum(int(found[1]) for kind in kinds if (found := re.search(rb'"%s":\s*(\d+)' % kind, usage)))
    return tokens >= number("MEMGRAPH_HOOK_TOKENS", _NEARLY_FULL * (hook.event.context_window or _USUAL_WINDOW))


def _ask_to_keep(hook: Hook) -> None:
    hook.state["pressed"] = False
    hook.reply.record["asked"] = "compaction"
    hook.reply.parts.append(
        "In the summary, keep every decision, dead end, preference and finding that is not yet in memgraph or its "
        "context log, each with its reason and file paths, under the heading 'Not yet logged'."
    )

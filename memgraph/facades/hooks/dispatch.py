"""Runs one event's extensions against a deadline. Whatever happens, the session goes on."""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from memgraph.facades.hooks import extensions
from memgraph.facades.hooks.event import EVENTS, Event, number
from memgraph.facades.hooks.frame import MOST_CHARACTERS
from memgraph.facades.shared.environment import is_on
from memgraph.text.decode import decode_unicode
from memgraph.text.tokens import fold_key

DEADLINE_SECONDS = 3.0


def dispatch(name: str, store: str | None, project: str | None) -> NoReturn:
    """Ends the process, which also ends work that is stuck."""
    try:
        if is_on("MEMGRAPH_HOOKS"):
            _answer(Event(next((known for known in EVENTS if fold_key(known) == fold_key(name)), name), store, project))
    finally:
        os._exit(0)


def _answer(event: Event) -> None:
    # Only the reply may reach standard output, whatever an extension prints.
    reply = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    started, seconds = time.monotonic(), number("MEMGRAPH_HOOK_SECONDS", DEADLINE_SECONDS)
    worker = threading.Thread(target=_handle, args=(event,), daemon=True)
    worker.start()
    worker.join(seconds)
    if worker.is_alive():
        event.fail(f"It passed the deadline of {seconds:g} s (MEMGRAPH_HOOK_SECONDS).")
        with suppress(Exception):
            if event.at_deadline:
                event.at_deadline()
    try:
        event.save_state()
    except Exception as error:
        event.fail(error)
        if event.name in ("Stop", "UserPromptSubmit"):
            event.parts = []  # what is not remembered as said would be said every time
    with suppress(OSError), reply:
        reply.write(_reply(event).encode("utf-8", "replace"))
    if event.record:
        about = {"event": event.name[:40], "session": event.session_id[:40]}
        try:
            event.files.note(about | event.record | {"ms": round((time.monotonic() - started) * 1_000)})
        except OSError:
            print(f"memgraph hook: {event.record.get('failure', 'the log cannot be written')}", file=sys.stderr)


def _handle(event: Event) -> None:
    try:
        given = "" if not sys.stdin or sys.stdin.isatty() else decode_unicode(sys.stdin.buffer.read(), "replace")
        payload = json.loads(given, strict=False) if given.strip() else {}
        if not isinstance(payload, dict):
            raise ValueError("not an object")
    except (OSError, ValueError, RecursionError) as error:
        return event.fail(f"Standard input is not a hook's JSON ({error}).")
    event.payload = payload
    if event.name not in EVENTS:
        return event.fail(f"Unknown event. Events: {', '.join(EVENTS)}.")
    if event.name == "Stop" and (not payload or payload.get("stop_hook_active") not in (None, False)):
        event.record["continued"] = bool(payload)
    for name, target in extensions.enabled(event.files).items():
        try:
            extensions.run(name, target, event)
        except BaseException as error:  # an extension may even call sys.exit
            event.fail(f"{name}: {type(error).__name__}: {error}")
    return None


def _reply(event: Event) -> str:
    text = ""
    for part in [*event.parts]:
        if len(text) + len(part) + 2 <= MOST_CHARACTERS:  # never cut one: it may be a frame
            text += f"\n\n{part}" if text else part
        else:
            event.fail(f"Left out {len(part):,} characters, to stay within {MOST_CHARACTERS:,}.")
    if not text or event.name == "SessionEnd":
        return ""
    if event.name == "PreCompact":
        return text + "\n"  # the summariser reads only plain output
    if event.name == "Stop":
        # Any reply forces another turn, so the turn that was forced gets none.
        return "" if "continued" in event.record else json.dumps({"decision": "block", "reason": text}) + "\n"
    output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    return json.dumps(output, ensure_ascii=False) + "\n"

"""Runs one event's extensions against a deadline. Whatever happens, the session goes on."""

import json
import os
import sys
import threading
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from memgraph.facades.hooks import extensions
from memgraph.facades.hooks.clients import CLIENTS, Client, Output, event_called, recognise
from memgraph.facades.hooks.event import EVENTS, PROMPT, STOP, Reply
from memgraph.facades.hooks.hook import MOST_AT_START, Hook, Host, number
from memgraph.facades.shared.environment import is_on, user_folder
from memgraph.facades.shared.hook_files import HookFiles
from memgraph.storage.files import read_stream
from memgraph.text.decode import decode_unicode

_MOST_INPUT_BYTES = 20_000_000
DEADLINE_SECONDS = 3.0


def run_command(arguments: Sequence[str], host: Host) -> NoReturn:
    """`memgraph hook ARGUMENTS`. It ends the process, which also ends work that is stuck."""
    try:
        # Only the reply may reach standard output, whatever an extension prints.
        output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        with output:
            output.write(answer(*_parse(arguments), _read_input, host).encode("utf-8", "replace"))
    finally:
        os._exit(0)


def _parse(arguments: Sequence[str]) -> tuple[str, str]:
    """The event and the client. A usage error would exit 2, which blocks the user's prompt; so anything passes."""
    words = [part for argument in arguments for part in argument.split("=", 1)]
    client = ""
    if "--client" in words[:-1]:
        client = words.pop(words.index("--client") + 1)
    return next((word for word in words if not word.startswith("-")), ""), client


def _read_input() -> Any:
    if not sys.stdin or sys.stdin.isatty():
        return {}
    given = decode_unicode(read_stream(sys.stdin.buffer, _MOST_INPUT_BYTES), "replace")
    given = given.lstrip("\ufeff")  # PowerShell adds a mark of its own
    return json.loads(given, strict=False) if given.strip() else {}


def answer(event_name: str, client_name: str, read_payload: Callable[[], Any], host: Host) -> str:
    """What the client is to read. It may be empty."""
    run = _Run(event_name, client_name, host)
    if not is_on("MEMGRAPH_HOOKS"):
        return run.finish()
    started = time.monotonic()
    seconds = number("MEMGRAPH_HOOK_SECONDS", DEADLINE_SECONDS)
    worker = threading.Thread(target=run.handle, args=(read_payload,), daemon=True)
    worker.start()
    worker.join(seconds)
    run.reply.is_sent = True
    if worker.is_alive():
        run.reply.fail(f"It passed the deadline of {seconds:g} s (MEMGRAPH_HOOK_SECONDS).")
        with suppress(Exception):
            if run.reply.at_deadline:
                run.reply.at_deadline()
    output = run.finish()
    run.log(round((time.monotonic() - started) * 1_000))
    return output


def _written(output: Output) -> str:
    """JSON in ASCII, since PowerShell reads what it pipes in the console's code page."""
    if not output:
        return ""
    return (output if isinstance(output, str) else json.dumps(output)) + "\n"


class _Run:
    def __init__(self, event_name: str, client_name: str, host: Host) -> None:
        self.name = event_called(event_name) or event_name
        self.wired_for = client_name
        self.host = host
        self.reply = Reply()
        self.hook: Hook | None = None

    def handle(self, read_payload: Callable[[], Any]) -> None:
        try:
            payload = read_payload()
            if not isinstance(payload, dict):
                raise ValueError("not an object")
        except (OSError, ValueError, RecursionError) as error:
            return self.reply.fail(f"Standard input is not a hook's JSON ({error}).")
        if self.name not in EVENTS:
            return self.reply.fail(f"Unknown event. Events: {', '.join(EVENTS)}.")
        if self.wired_for and self.wired_for not in CLIENTS:
            return self.reply.fail(f"Unknown client {self.wired_for[:40]!r}. Clients: {', '.join(CLIENTS)}.")
        try:
            client = recognise(self.wired_for, payload)
            for event in client.events(self.name, payload):
                self.hook = Hook(event, self.reply, self.host)
                if not self._is_served_already(self.hook, client):
                    self._run_extensions(self.hook)
        except Exception as error:
            self.reply.fail(error)
        return None

    def _run_extensions(self, hook: Hook) -> None:
        for name, target in extensions.enabled(hook.files).items():
            try:
                extensions.run(name, target, hook)
            except BaseException as error:  # an extension may even call sys.exit
                self.reply.fail(f"{name}: {type(error).__name__}: {error}")

    def _is_served_already(self, hook: Hook, client: Client) -> bool:
        """A client that runs two hook files sends each event twice. The first to arrive is served."""
        if not client.runs_others_hooks:
            return False
        event = hook.event
        identity = ascii([event.name, event.agent_id, event.prompt, event.tool.command, event.tool.paths])
        journal = hook.files.journal(event.session_id, "events")
        return not journal.leads(self.wired_for or "any", f"{zlib.crc32(identity.encode()):08x}")

    def finish(self) -> str:
        if not self.hook:
            return _written(CLIENTS.get(self.wired_for, Client()).silence(self.name))
        try:
            self.hook.save_state()
        except Exception as error:
            self.reply.fail(error)
            if self.name in (STOP, PROMPT):
                self.reply.parts = []  # without a record of what was said, it would be repeated at every event
        event = self.hook.event
        client = CLIENTS[event.client]
        notice = self.reply.notice
        if notice and not client.shows_notices:
            self.reply.parts.append(f"Tell the user this once: {notice}")
        text = self._text()
        # Any reply to Stop forces another turn.
        may_speak = self.name != STOP or (event.attended and not event.continued)
        is_heard = text and may_speak and self.name in client.listens_at
        output = client.reply(self.name, text) if is_heard else client.silence(self.name)
        if notice and client.shows_notices and not isinstance(output, str):
            output = {**(output or {}), "systemMessage": notice}
        return _written(output)

    def _text(self) -> str:
        text = ""
        for part in [*self.reply.parts]:
            if len(text) + len(part) + 2 <= MOST_AT_START:  # never cut one: it may be a frame
                text += f"\n\n{part}" if text else part
            else:
                self.reply.fail(f"Left out {len(part):,} characters, to stay within {MOST_AT_START:,}.")
        return text

    def log(self, milliseconds: int) -> None:
        record = self.reply.record
        if not record:
            return
        about = {"event": self.name[:40], "session": "default"}
        if self.hook:
            about |= {"session": self.hook.event.session_id[:40], "client": self.hook.event.client}
        try:
            HookFiles(user_folder()).note(about | record | {"ms": milliseconds})
        except OSError:
            print(f"memgraph hook: {record.get('failure', 'the log cannot be written')}", file=sys.stderr)

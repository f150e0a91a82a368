"""Which extensions run. Others' come from the entry-point group, once the user enables them."""

import importlib
from functools import reduce

from memgraph.errors import InvalidInput, NotFound
from memgraph.facades.hooks.hook import Hook
from memgraph.facades.shared.hook_files import HookFiles

GROUP = "memgraph.hooks"
# In this order, so that the protocol is sent even if reading the store takes too long.
BUILT_IN = {
    "context-counter": "memgraph.facades.hooks.counter:handle",
    "memory-recall": "memgraph.facades.hooks.recall:handle",
    "learn": "memgraph.facades.hooks.learn:handle",
}
DESCRIPTIONS = {
    "context-counter": "Names the context log, and asks once when the log is overdue or a dig left no trace.",
    "memory-recall": "Gives the brief, and the memories that bear on a prompt, a file or an error.",
    "learn": "Learns from new commits, documents and the conversation, in the background.",
}


def enabled(files: HookFiles) -> dict[str, str]:
    """Name and `module:function`. `switch` looked that up, as scanning the entry points is too slow for a hook."""
    chosen = BUILT_IN | files.read(files.switches)
    return {name: BUILT_IN.get(name, target) for name, target in chosen.items() if target and isinstance(target, str)}


def installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return BUILT_IN | {
        point.name: f"{point.module}:{point.attr}" for point in entry_points(group=GROUP) if point.name not in BUILT_IN
    }


def switch(files: HookFiles, name: str, *, on: bool) -> None:
    from memgraph.text.wording import did_you_mean

    known = installed() if on else installed() | enabled(files)
    if name not in known:
        raise NotFound(f"There is no extension {name!r}.{did_you_mean(name, known)} Installed: {', '.join(known)}.")
    try:
        if on:
            _load(known[name])
    except Exception as error:
        raise InvalidInput(f"{name} cannot be loaded ({type(error).__name__}: {error}). Reinstall it.") from error
    files.write(files.switches, files.read(files.switches) | {name: known[name] if on else False})


def _load(target: str) -> object:
    module, _, attribute = target.partition(":")
    return reduce(getattr, attribute.split("."), importlib.import_module(module))


def run(name: str, target: str, hook: Hook) -> None:
    function = _load(target)
    if not callable(function):
        raise TypeError(f"{target} is not a function")
    if name in BUILT_IN:
        function(hook)
        return
    # A file of its own: state that cannot be saved then costs only this extension.
    path = hook.files.session(f"{hook.event.session_id} {name}", "json")
    state = hook.files.read(path)
    before = repr(state)
    said = function({**hook.event.payload, "hook_event_name": hook.event.name}, state)
    if repr(state) != before:
        hook.files.write(path, state)
    if said and isinstance(said, str):
        hook.reply.parts.append(said)
        hook.reply.record.setdefault("extensions", []).append(name)

"""An operation's advice names tools. A person in a terminal is given the command instead."""

import re

# Each matches only the end of a reply, where the advice stands, so stored text stays as it was written.
_COMMANDS = {
    r"memory_search finds nodes by their words\.": "`memgraph search` finds nodes by their words.",
    r"memory_reflect shows what is stored\.": "`memgraph reflect` shows what is stored.",
    r"memory_reflect with that model lists its nodes\.": "`memgraph reflect MODEL` lists its nodes.",
    r"node_get_revisions of (\w+) shows why\.": r"`memgraph log --node \1` shows by which commit.",
    r"memory_help for \w+ has an example\.": "See `memgraph {command} --help`.",
    r"Confirm what still holds; replace or forget the rest\.": (
        "If one still holds, run `memgraph confirm ID`. "
        "If not, run `memgraph remember TEXT --replaces ID` or `memgraph forget ID`."
    ),
}


def with_commands(reply: str, command: str) -> str:
    """`command` is the one that is running. Whoever runs `call` is using tools, and is told of tools."""
    if command == "call":
        return reply
    for advice, instead in _COMMANDS.items():
        reply = re.sub(rf"{advice}\Z", instead.format(command=command), reply)
    return reply

import json
import random
import re
import subprocess
import sys

import pytest
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from mock_models import serving
from support import cli

from memgraph.anthropic import MemgraphMemoryTool

TEXTS = [
    "",
    "one",
    "one\ntwo\n",
    "aaa",
    "two\r\n\n\nthree",
    "é e\u0301 😀\0\u2028\n",
    "x" * 1500,
    "1\n2\n3\n4\n5\n6\n7",
]


def outcome(tool, command):
    try:
        reply = tool.call(command)
    except ToolError as error:
        return f"error: {error}"
    if reply.startswith("Here're"):  # a folder's size is the file system's business
        reply = re.sub(r"(?m)^\S+(\t.*/)$", r"\1", re.sub(r"\n\S+", "\n", reply, count=1))
    return reply


@pytest.mark.parametrize("seed", range(4))
def test_random_commands_agree_with_the_sdks_file_system_tool(store, tmp_path, seed):
    dice, ours, theirs = random.Random(seed), MemgraphMemoryTool(store), BetaLocalFilesystemMemoryTool(tmp_path / "sdk")
    made = ["/memories"]

    def fresh():
        names = dice.choices(
            ["a", "b.md", "a b", ".hidden", "ü", "..", ""], [6, 6, 2, 1, 2, 1, 1], k=dice.randint(1, 3)
        )
        return dice.choices(["/memories/", "/elsewhere/"], [30, 1])[0] + "/".join(names)

    def path():
        return dice.choice(made[-6:]) if dice.random() < 0.75 else fresh()

    succeeded = set()
    for turn in range(300):
        text, line = dice.choice(TEXTS), dice.randint(-1, 4)
        command = dice.choice(
            [
                *[{"command": "create", "path": fresh(), "file_text": text}] * 2,
                {"command": "view", "path": path(), "view_range": dice.choice([None, [line, dice.randint(-2, 9)]])},
                {"command": "view", "path": "/memories"},
                {"command": "str_replace", "path": path(), "old_str": dice.choice("1 4 aa two o ".split(" "))}
                | {"new_str": text},
                {"command": "insert", "path": path(), "insert_line": line, "insert_text": text},
                {"command": "delete", "path": path()},
                {"command": "rename", "old_path": path(), "new_path": fresh()},
            ]
        )
        reply = outcome(ours, command)
        if "into itself" in reply:  # the reference fails too, but leaves the folders that it made on the way
            continue
        assert reply == outcome(theirs, command), command
        if not reply.startswith("error"):
            succeeded.add(command["command"])
            if command["command"] in ("create", "rename"):
                made.append(command.get("new_path") or command["path"])
        if turn % 100 == 0:
            ours.close()
            ours = MemgraphMemoryTool(store)
    assert len(succeeded) == 6
    assert ours.clear_all_memory() == theirs.clear_all_memory()
    everything = {"command": "view", "path": "/memories"}
    assert outcome(ours, everything) == outcome(theirs, everything)
    ours.close()


def test_a_file_is_kept_exactly_and_its_history_follows_a_rename(store, memory):
    text = " token=ghp_" + "a1B2c3D4e5" * 4 + "\r\n\0\x85\u2028e\u0301 Porto "
    with MemgraphMemoryTool(store) as tool:
        tool.call({"command": "create", "path": "/memories/a/home.md", "file_text": text})
        tool.call({"command": "str_replace", "path": "/memories/a/home.md", "old_str": "Porto", "new_str": "Graz"})
        tool.call({"command": "rename", "old_path": "/memories/a", "new_path": "/memories/b"})
    memory._session.project.discard_index()
    rows = memory.query("SELECT ?path ?text { ?f a sys:MemoryFile ; sys:memoryPath ?path ; mem:description ?text }")
    assert rows == [{"path": "/memories/b/home.md", "text": text.replace("Porto", "Graz")}]
    assert "Porto" in repr(memory.call("node_get_revisions", {"nodeId": "/memories/b/home.md"}))
    cli("check", store=store)


@pytest.mark.parametrize(
    "command",
    [
        {"command": "create", "path": "/memories/new"},
        {"command": "create", "path": "/memories/new", "file_text": "\ud800"},
        {"command": "create", "path": "/memories/a\0", "file_text": ""},
        {"command": "create", "path": "/memories/a\n4K\tb", "file_text": ""},
        {"command": "rename", "old_path": "/memories/a", "new_path": "/memories/\u202eb"},
        {"command": "view"},
        {"command": "view", "path": "/memories/a/b", "view_range": ["x", "y"]},
        {"command": "insert", "path": "/memories/a/b", "insert_line": "first", "insert_text": ""},
        {"command": "rename", "old_path": "/memories/a", "new_path": "/memories/a/c/d"},
    ],
)
def test_a_bad_command_is_a_tool_error_and_changes_nothing(store, command):
    with MemgraphMemoryTool(store) as tool:
        tool.call({"command": "create", "path": "/memories/a/b", "file_text": "kept"})
        before = tool.call({"command": "view", "path": "/memories"})
        with pytest.raises(ToolError):
            tool.call(command)
        assert tool.call({"command": "view", "path": "/memories"}) == before


RUNNER = """
import sys
from anthropic import Anthropic
from memgraph.anthropic import MemgraphMemoryTool

client = Anthropic(base_url=sys.argv[1], api_key="mock", max_retries=0)
tools, messages = [MemgraphMemoryTool(sys.argv[2])], [{"role": "user", "content": sys.argv[3]}]
runner = client.beta.messages.tool_runner(model="mock", max_tokens=100, tools=tools, messages=messages)
print(runner.until_done().content[0].text)
"""


def test_the_tool_runner_remembers_across_a_restart(store):
    def model(request):
        """Sends the user's words as its command, and then repeats the tool's reply."""
        last = request["messages"][-1]["content"]
        if isinstance(last, str):
            assert request["tools"] == [{"type": "memory_20250818", "name": "memory"}]
            block, reason = {"type": "tool_use", "id": "one", "name": "memory", "input": json.loads(last)}, "tool_use"
        else:
            block, reason = {"type": "text", "text": last[0]["content"]}, "end_turn"
        message = {"id": "one", "type": "message", "role": "assistant", "model": "mock", "content": [block]}
        return message | {"stop_reason": reason, "usage": {"input_tokens": 1, "output_tokens": 1}}

    with serving(model) as address:

        def run(**command):
            arguments = [address, store, json.dumps({"path": "/memories/trips.md", **command})]
            return subprocess.check_output([sys.executable, "-c", RUNNER, *arguments], text=True)

        assert "created" in run(command="create", file_text="Likes night trains")
        assert "1\tLikes night trains" in run(command="view")

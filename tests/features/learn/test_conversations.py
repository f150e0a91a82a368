"""Transcripts of Claude Code and Codex."""

import json
import os

import pytest
from learning import agent, tool_result, tool_use, user

RULE = "Never mock the database here, it burned us last quarter."
FRAME = f'<recalled-memory source="x">\n- Database tests [Excerpt 1a2b3c4d]: {RULE}\n</recalled-memory>'


def test_only_what_was_said_is_kept_with_the_files_in_play(past):
    past.commit("Start", "tests/orders.py")
    past.transcript(
        "one",
        user("<command-name>/clear</command-name><local-command-stdout>cleared</local-command-stdout>"),
        f"{RULE}<system-reminder>The client said this.</system-reminder>",
        tool_use("Read", file_path=str(past.root / "tests" / "orders.py")),
        tool_result("Read", "What the tool printed."),
        agent({"type": "thinking", "thinking": "What the agent thought."}),
        "Understood, I will use the real one.",
        user("What a hook said at the end of the turn.", isMeta=True),
        user("What a subagent was told to go and do.", isSidechain=True),
        {"type": "api-request-blob", "message": {"content": "What was sent to the model again."}},
        {"type": "user", "message": 7},
    )
    past.learn()
    [node] = past.nodes()
    assert node.text("understanding") == f"User: {RULE}\nAgent: Understood, I will use the real one."
    assert node.texts("sys:anchor") == ["tests/orders.py"]


@pytest.mark.skipif(os.name != "nt", reason="only Windows has drives")
def test_a_drive_may_be_spelled_as_an_editor_or_git_bash_does(past):
    past.commit("Start", "tests/orders.py", "tests/carts.py")
    drive, rest = past.root.drive[0].lower(), past.root.as_posix()[2:]
    past.transcript(
        "one",
        RULE,
        tool_use("Read", file_path=f"{drive}:{rest}/tests/orders.py"),
        tool_use("Bash", command=f"cat '/{drive}{rest}/tests/carts.py'"),
        folder=past.claude_folder.with_name(drive + past.claude_folder.name[1:]),
        cwd=f"{drive}:{rest}",
    )
    past.learn()
    [node] = past.nodes()
    assert sorted(node.texts("sys:anchor")) == ["tests/carts.py", "tests/orders.py"]


def test_a_placeholder_in_angle_brackets_is_no_wrapper(past):
    past.transcript("one", "Never log the <user-id> part of a path, as it identifies people.")
    past.learn()
    assert past.texts() == ["User: Never log the <user-id> part of a path, as it identifies people."]


def test_a_codex_transcript_gives_each_message_once(past):
    past.commit("Start", "db.py")

    def item(**fields):
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": fields}}

    def message(role, text):
        return {"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}}

    rows = [
        {"type": "session_meta", "payload": {"cwd": str(past.root)}},
        message("user", "# AGENTS.md instructions for here\n\nAlways do as the file says."),
        message("developer", FRAME),
        message("user", RULE),
        item(type="UserMessage", content=[{"type": "text", "text": RULE}]),
        item(type="CommandExecution", command=["sh", "-c", "cat db.py"], aggregated_output="What the tool printed."),
        item(type="AgentMessage", content=[{"type": "Text", "text": "Understood."}]),
        message("assistant", "Understood."),
    ]
    folder = past.home / ".codex" / "sessions" / "2026" / "03" / "01"
    folder.mkdir(parents=True)
    (folder / "rollout-1.jsonl").write_text("\n".join(map(json.dumps, rows)))
    past.learn()
    [node] = past.nodes()
    assert (node.text("understanding"), node.texts("sys:anchor")) == (f"User: {RULE}\nAgent: Understood.", ["db.py"])


def test_a_memory_that_was_injected_pasted_or_repeated_is_not_learned_again(past):
    injected = {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [FRAME]}}
    echo = "I recall that mocking the database burned you last quarter. The new test covers refunds."
    past.transcript("one", "Write a test for the refunds of orders.", injected, echo)
    past.transcript("two", f"What is this about? {FRAME}")
    searched = tool_use("mcp__memgraph__memory_search", query="x"), tool_result("mcp__memgraph__memory_search", RULE)
    past.transcript("three", "What do we know about testing?", *searched, RULE)
    past.learn()
    assert not [text for text in past.texts() if "quarter" in text]
    assert any("The new test covers refunds." in text for text in past.texts())


def test_secrets_reach_no_file(past):
    key = "AKIA" + "Q7RZ3M2X9KD4TB6W"
    past.transcript("one", f"Always deploy with {key} from now on.", "Noted.")
    past.commit(f"Rotate the key\n\nThe old one, {key}, was printed in a public build log.")
    past.learn()
    assert len(past.nodes()) == 2
    assert not [
        file for file in (past.home / "memgraph").rglob("*") if file.is_file() and key.encode() in file.read_bytes()
    ]


def test_a_named_folder_is_followed_and_other_repositories_are_passed_over(past, tmp_path):
    folder = tmp_path / "kept"
    ours = past.transcript("ours", RULE, folder=folder)
    past.transcript("theirs", "Always mock the database in that project.", folder=folder, cwd=tmp_path)
    (folder / "broken.jsonl").write_text("[" * 100_000)
    result = past.learn(folder)
    assert result["sources"]["transcripts"]["passed_over"] == {"about another repository": 1}
    assert [entry["path"] for entry in result["skipped"]] == [str(folder / "broken.jsonl")]
    past.learn()
    assert past.texts() == [f"User: {RULE}"]
    ours.unlink()
    past.learn()
    assert past.texts() == []


def test_what_is_said_again_is_one_passage_with_the_later_date(past):
    past.transcript("b", RULE, day="2026-03-01")
    past.transcript("a", RULE, day="2026-04-01")
    assert past.learn()["added"] == 1
    assert [node.time("sys:sourceDate").month for node in past.nodes()] == [4]


def test_recall_of_a_passage_gives_the_exchange_around_it(past):
    past.transcript("one", "Which queue should we pick?", "Either of two.", "Take the second one then.", "Done.", RULE)
    past.learn()
    text = past.call("memory_recall", name=past.nodes()[1].id).text
    assert "from a conversation, 2026-03-01" in text
    assert text.index("Which queue should we pick?") < text.index(RULE)


def test_the_later_of_two_rules_is_found_first_and_both_show_their_dates(past):
    past.transcript("one", "Always round invoice totals half up, to whole cents.", day="2026-03-01")
    later = "The auditors came back to us, so we no longer round invoice totals half up: use banker's rounding."
    past.transcript("two", later, day="2026-06-01")
    past.learn()
    first, second = past.call("memory_search", query="round invoice totals").text.split("\n")
    assert "2026-06-01" in first
    assert "2026-03-01" in second


REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.mark.parametrize(
    "row",
    [
        user(f"<command-name>/fix</command-name>\n<command-args>{RULE}</command-args>"),
        user(f"<user-memory-input>{RULE}</user-memory-input>"),
        user([{"type": "tool_result", "is_error": True, "content": REFUSED + RULE}]),
        user([], toolUseResult={"answers": {"Never mock the database here,": "it burned us last quarter."}}),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": RULE}},
        user(f"# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n{RULE}"),
    ],
)
def test_the_users_words_are_kept_wherever_the_client_put_them(past, row):
    past.transcript("one", row, tool_result("Bash", f"{REFUSED}What a tool printed."))
    past.learn()
    assert past.texts() == [f"User: {RULE}"]


def test_a_pasted_log_is_cut_to_its_first_line(past):
    log = [f"2026-01-01 12:00:{second:02} ERROR could not connect" for second in range(60)]
    past.transcript("one", "\n".join([*log, RULE]))
    past.learn()
    assert past.texts() == [f"User: {log[0]} […]\n{RULE}"]


def test_what_codex_tells_a_subagent_is_not_the_users_word(past):
    opening = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
    past.transcript("one", opening, {"type": "event_msg", "payload": {"type": "user_message", "message": RULE}})
    past.learn()
    assert past.texts() == []


def test_a_forgotten_passage_stays_so_when_the_agent_goes_on(past):
    past.transcript("one", RULE)
    past.learn()
    past.call("memory_forget", name=past.nodes()[0].id, reason="It is wrong.")
    past.transcript("one", RULE, "Understood.")
    past.learn()
    assert past.texts() == []


@pytest.mark.parametrize(
    ("said", "is_withheld"),
    [
        ("Sequence numbers start at 1 here. The frontend drops event zero.", False),
        ("The timestamps in this table are in UTC.", False),
        ("Use pnpm for this repository.", False),
        ("Add a test for the refunds.", True),
        ("Is the export of the orders slow?", True),
    ],
)
def test_what_the_user_tells_is_offered_and_a_bare_request_is_not(past, said, is_withheld):
    past.transcript("one", said, "Done.")
    past.learn()
    assert [node.has("sys:withheldFrom") for node in past.nodes()] == [is_withheld]


def test_a_short_answer_keeps_its_question(past):
    question = "A: a lifetime on every key. B: a nightly sweep. Which do you prefer?"
    past.transcript("one", "How do old chats expire?", question, "B, the other one lost threads.")
    past.learn()
    assert past.texts()[1] == f"Agent: {question}\nUser: B, the other one lost threads."

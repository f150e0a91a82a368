"""One memory between the real clients. `.ci/all-clients` installs all five and runs this with them."""

import os

import pytest
from real_clients import REAL_CLIENTS, Machine
from support import git

from benchmarks import corpus
from memgraph import Memory

OWN_RULE = "Answer in the manner of a ship's log."
# For each writer: a note for the start, one for a prompt with that prompt, and one for a file.
TASK = "Ask the owners of {} to renew their licence"
FACTS = {
    "claude-code": ("Invoices are rounded half-even since the auditors insist", "How are invoices rounded?"),
    "codex": ("Thumbnails are cached for nine days on the edge proxy", "How long are thumbnails cached?"),
    "gemini": ("Passwords are hashed with scrypt in the vault sidecar", "How are passwords hashed?"),
    "copilot": ("Newsletters are throttled to six hundred an hour", "Are newsletters throttled?"),
    "opencode": ("Timetables are imported from the harbour office at dawn", "When are timetables imported?"),
}
GOTCHAS = {
    "claude-code": "MAX_BATCH is 40 because the gateway drops larger batches",
    "codex": "RETRIES must stay odd or the arbiter deadlocks",
    "gemini": "WIDTH is what the label printer can take",
    "copilot": "Lowering PAUSE trips the supplier's firewall",
    "opencode": "SALT was chosen by legal and may never be rotated",
}
ERROR = "EADDRINUSE comes from the old preview container"
FAILING = "echo 'Error: listen EADDRINUSE'; exit 1"
CODE = "MAX_BATCH = 40\nRETRIES = 3\nWIDTH = 80\nPAUSE = 2\nSALT = 7\n"


def file_of(writer):
    return f"{writer.replace('-', '_')}_jobs.py"


def test_what_one_client_remembers_reaches_the_others_in_another_clone(repository, tmp_path):
    clients = list(REAL_CLIENTS) if os.environ.get("ALL_CLIENTS") else ["claude-code", "codex"]
    if not os.environ.get("ALL_CLIENTS") and not all(REAL_CLIENTS[name].path.exists() for name in clients):
        pytest.skip("Claude Code or Codex is not installed; run .ci/setup-claude and .ci/setup-codex")
    machine = Machine(tmp_path)
    options = [f"--client={name}" for name in clients]
    (repository / "AGENTS.md").write_text(f"{OWN_RULE}\n")
    (repository / "GEMINI.md").write_text("@AGENTS.md\n")
    for name in clients:
        (repository / file_of(name)).write_text(CODE)
    machine.memgraph(repository, "init", *options)
    machine.trust(repository)

    for name in clients:
        calls = [
            ("memory_remember", {"text": TASK.format(name), "kind": "task"}),
            ("memory_remember", {"text": FACTS[name][0]}),
            ("memory_remember", {"text": GOTCHAS[name], "kind": "gotcha", "files": [file_of(name)]}),
        ]
        assert machine.ask(name, repository, "hello", calls)[-1].count("Remembered (team)") >= 3, name
    # Newer notes than a brief has room for, so that the others come only when they are due.
    with Memory(repository / ".memgraph") as memory:
        memory.remember(ERROR)
        for number in range(40):
            memory.remember(corpus.item(number).text)
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Add memgraph")
    clone = tmp_path / "a clone"
    git(tmp_path, "clone", "-q", repository, clone)
    machine.memgraph(clone, "init")  # for Claude Code's hooks, which are each user's own
    assert git(clone, "status", "--porcelain") == ""
    machine.trust(clone)

    for place, name in enumerate(clients):
        others = [other for other in clients if other != name]
        question = FACTS[clients[place - 1]][1]
        reads = [REAL_CLIENTS[name].reading(clone / file_of(other)) for other in others]
        *requests, last = machine.ask(name, clone, question, [*reads, REAL_CLIENTS[name].running(FAILING)])
        seen = {
            "own rule": OWN_RULE in requests[0],
            "instructions": requests[0].count("This project keeps its memory in memgraph"),
            "at the start": [TASK.format(other) in requests[0] for other in others],
            "with the prompt": [other for other in clients if FACTS[other][0] in requests[0]],
            "with a file": [[request.count(GOTCHAS[other]) for request in requests] for other in others],
            "with a failure": [ERROR in requests[-1], ERROR in last],
        }
        assert seen == {
            "own rule": True,
            "instructions": 1,
            "at the start": [True] * len(others),
            "with the prompt": [clients[place - 1]],
            "with a file": [[0] * (1 + turn) + [1] * (len(others) - turn) for turn in range(len(others))],
            "with a failure": [False, True],
        }, name
    assert '"failure"' not in machine.memgraph(clone, "hooks", "log", "--json", "-n", "500")


@pytest.mark.skipif(not os.environ.get("ALL_CLIENTS"), reason="It needs OpenCode; run .ci/all-clients")
def test_an_agents_file_that_init_makes_does_not_hide_claude_md_from_opencode(repository, tmp_path):
    machine = Machine(tmp_path)
    (repository / "CLAUDE.md").write_text(f"{OWN_RULE}\n")
    machine.memgraph(repository, "init", "--client=codex", "--client=opencode")
    assert (repository / "AGENTS.md").exists() and OWN_RULE in machine.ask("opencode", repository, "hello")[0]

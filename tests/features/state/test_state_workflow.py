"""Records, reconcile, orient and why, through the library."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cli, concept, connect, step, store_resource

from memgraph.errors import InvalidInput, MemgraphError, Refused
from memgraph.features.state.ancestry import beyond, covered_by, tips_of
from memgraph.features.state.model import Impact
from memgraph.features.state.notation import read_delta, split_line
from memgraph.runtime.arguments import input_schema
from memgraph.runtime.registry import all_operations
from memgraph.text.budget import estimate_tokens


def record(memory, title, *impacts, **more):
    return memory.call("state_record", {"title": title, "impacts": list(impacts), **more})


def reconcile(memory, **more):
    return memory.call("state_reconcile", {"expect": memory.call("state_pending").version, **more})


@pytest.fixture
def parser(memory):
    record(memory, "Found a leak", "NEW parser — broken: It leaks on long input.")
    record(memory, "Tried a buffer pool", "parser — dead end: Pooling buffers only hides the leak")
    reconcile(memory)
    return memory


@pytest.mark.parametrize(
    ("delta", "expected"),
    [
        ("status broken → working", {"was": "broken", "status": "working"}),
        ("Status: open -> blocked; needs a key", {"was": "open", "status": "blocked", "delta": "needs a key"}),
        ("working", {"status": "working"}),
        ("open files are now closed", {"delta": "open files are now closed"}),
        ("Dead end - Bloom filter", {"dead_end": "Bloom filter"}),
        ("**dead_end:** Bloom filter", {"dead_end": "Bloom filter"}),
        ("dead end [scope: NFS]: locks", {"dead_end": "locks", "scope": "NFS"}),
        ("dead-end streets are drawn", {"delta": "dead-end streets are drawn"}),
        ("**broken**: It leaks. Dead end: a pool", {"status": "broken", "delta": "It leaks.", "dead_end": "a pool"}),
        ("negative knowledge: Bloom filter", {"dead_end": "Bloom filter"}),
        (
            "dead end: [scope: NFS | confidence: High] locks",
            {"dead_end": "locks", "scope": "NFS", "confidence": "high"},
        ),
    ],
)
def test_the_fixed_forms_of_a_delta(delta, expected):
    assert read_delta(Impact("claim", delta)) == Impact("claim", **expected)


@given(st.lists(st.sets(st.integers(0, 30), max_size=3), max_size=30), st.sets(st.integers(0, 30), max_size=4))
def test_a_mark_splits_the_records_by_ancestry(choices, marked):
    parents = {str(n): [str(p) for p in chosen if p < n] for n, chosen in reversed(list(enumerate(choices)))}
    covered, rest = covered_by(map(str, marked), parents), beyond(map(str, marked), parents)
    assert sorted([*covered, *rest]) == sorted(parents)
    assert covered_by(tips_of(covered, parents), parents) == covered
    assert all(parent in covered or parent in rest[:n] for n, child in enumerate(rest) for parent in parents[child])


def test_a_status_change_folds_and_leads_the_text(parser):
    for title, status in (("Fixed the leak", "working"), ("It came back", "broken"), ("Fixed it for good", "working")):
        record(parser, title, {"target": "Parser", "status": status})
    assert reconcile(parser).folded == 3
    why = parser.call("state_why", {"claim": "parser"})
    assert (why.status, len(why.evidence)) == ("working", 5)
    assert why.text.split("\n")[1].startswith("Fixed it for good [rec: ")
    assert why.text.count("Before (") == 1
    assert parser.call("state_reconcile").commit is None


def test_the_mark_stops_at_prose_until_it_is_folded(parser):
    before = parser.call("state_pending").mark
    prose = record(parser, "Profiled it", "parser — the leak is in the lexer")
    last = record(parser, "Added keys", "NEW key-rotation — open")
    done = reconcile(parser)
    assert (done.mark, done.folded, [left["record"] for left in done.left]) == (before, 1, [prose.id])
    with pytest.raises(Refused, match="does not fold"):
        reconcile(parser, updates=[{"claim": "Parser", "cites": [prose.id]}])
    update = {"claim": "Parser", "text": "The lexer leaks.", "cites": [prose.id]}
    assert parser.call("state_reconcile", {"expect": done.version, "updates": [update]}).mark == [last.id]
    assert parser.call("state_orient").pending == []


def test_a_dismissal_needs_a_reason_and_keeps_it(parser):
    wrong = record(parser, "Measured", "parser — it is slow", "parser — dead end: Streaming is slower")
    with pytest.raises(Refused, match="without a reason"):
        reconcile(parser, dismiss=[{"impact": wrong.id, "reason": " "}])
    with pytest.raises(InvalidInput, match="expect is missing"):
        parser.call("state_reconcile", {"dismiss": [{"impact": wrong.id, "reason": "A debug build"}]})
    assert reconcile(parser, dismiss=[{"impact": wrong.id, "reason": "A debug build"}]).mark == [wrong.id]
    assert parser.call("state_why", {"claim": wrong.id}).text.count("(dismissed: A debug build)") == 2
    assert "Streaming" not in parser.call("state_orient").text


def test_a_dead_end_can_be_lifted(parser):
    [known] = parser.call("state_orient").dead_ends
    reconcile(parser, dismiss=[{"impact": known["id"], "reason": "The allocator changed"}])
    assert record(parser, "Pool the buffers", none="a trial").warnings == []


def test_a_claim_may_cite_any_node_but_a_claim(harbour):
    update = {"claim": "NEW Job delivery", "status": "working", "text": "Workers poll.", "cites": ["Poll the queue"]}
    reconcile(
        harbour,
        updates=[update, {"claim": "NEW Order", "text": "Unknown.", "cites": ["Ada"], "parent": "job-delivery"}],
    )
    assert [entry["model"] for entry in harbour.call("state_why", {"claim": "Job delivery"}).evidence] == ["Decision"]
    assert "cites Poll the queue" in harbour.recall("Job delivery").text
    with pytest.raises(Refused, match="is a claim"):
        reconcile(harbour, updates=[{"claim": "Order", "cites": ["Job delivery"]}])
    with pytest.raises(InvalidInput, match="under itself"):
        reconcile(harbour, updates=[{"claim": "Job delivery", "parent": "Order"}])
    reconcile(harbour, updates=[{"claim": "Order", "parent": "root", "title": "Job order"}])
    assert "partOf Job delivery" not in harbour.recall("Order").text


def test_evidence_only_hides_the_claim(parser):
    reconcile(parser, updates=[{"claim": "Parser", "text": "A summary to test.", "cites": ["Found a leak — first"]}])
    assert "(first)" in parser.call("state_why", {"claim": "Parser"}).text
    text = parser.call("state_why", {"claim": "Parser", "evidence_only": True}).text
    assert "A summary" not in text
    assert text.index("Found a leak") < text.index("Tried a buffer pool")


POOL, MMAP = "Tried a buffer pool", {"target": "parser", "dead_end": "Mmap"}
VIOLATIONS = [
    ("I1", "Found a leak", step("graph_revise", node="Found a leak", understanding="No leak", why="Mistaken")),
    ("I1", "Found nothing", step("graph_rename", node="Found a leak", new_name="Found nothing")),
    ("I1", "Found a leak", step("memory_forget", model="Record", name="Found a leak", reason="Awkward")),
    ("I1", "Forged", step("memory_store_resource", model="Record", properties={"name": "Forged"})),
    ("I1", "Tried a", step("memory_unlink", source_name=POOL, relation="followsFrom", target_name="Found a leak")),
    ("I2", "Silent", step("state_record", title="Silent")),
    ("I2", "Flagged", step("state_record", title="Flagged", none=True)),
    ("I2", "Both", step("state_record", title="Both", none="x", impacts=[{"target": "parser — working"}])),
    ("I2", "Empty", step("state_record", title="Empty", impacts=[{"target": "parser"}])),
    ("I2", "Vague", step("state_record", title="Vague", impacts=[{"target": "NEW misc — open"}])),
    ("I2", "Did you mean Parser", step("state_record", title="Slip", impacts=[{"target": "parsr — working"}])),
    ("I3", "Parser", step("graph_revise", node="Parser", understanding="Fine", why="Wishful")),
    ("I3", "Lexer", step("graph_rename", node="Parser", new_name="Lexer")),
    ("I3", "Parser", step("memory_store_resource", model="State", properties={"name": "Parser", "status": "working"})),
    ("I3", "Cache", step("memory_store_resource", model="State", properties={"name": "Cache"})),
    ("I3", "Parser", step("memory_link", source_name="Parser", relation="cites", target_name="Ada")),
    ("I3", "Parser", step("memory_link", source_name="Ada", relation="invalidates", target_name="Parser")),
    ("I3", "Parser", step("memory_unlink", source_name="Parser", relation="cites", target_name="Found a leak")),
    ("I3", "Pooling", step("memory_forget", model="DeadEnd", name="Pooling buffers only hides the leak", reason="No")),
    ("I3", "Parser", step("state_reconcile", updates=[{"claim": "Parser", "text": "a\n<<<<<<< HEAD\nb"}])),
    ("I4", "Cache", step("state_reconcile", updates=[{"claim": "NEW cache", "text": "It is warm."}])),
    ("I4", "Parser", step("state_reconcile", updates=[{"claim": "Parser", "text": "Fine [rec: 0badc0de]."}])),
    ("I6", "Parser", step("state_reconcile", updates=[{"claim": "Parser", "status": "done"}])),
    ("I6", "Done", step("state_record", title="Done", impacts=[{"target": "parser", "status": "done"}])),
    ("I7", "Mmap", step("state_record", title="A", impacts=[MMAP | {"scope": "General"}])),
    ("I7", "Mmap", step("state_record", title="A", impacts=[MMAP | {"confidence": "9"}])),
]  # fmt: skip


def test_each_violation_is_refused_naming_the_node_and_the_remedy(parser):
    store_resource(parser, "Person", "Ada")
    version = parser.call("state_pending").version
    for invariant, name, violation in VIOLATIONS:
        expect = {"expect": version} if violation["tool"] == "state_reconcile" else {}
        with pytest.raises(MemgraphError) as refusal:
            parser.call(violation["tool"], violation["params"] | expect)
        assert re.search(
            rf"RED {invariant}: .*{name}.*(state_record|state_reconcile|Give|NEW|says what)", str(refusal.value)
        ), refusal.value
    assert parser.call("state_pending").version == version


def test_a_batch_cannot_alter_what_it_reconciled_but_may_link_to_it(parser):
    record(parser, "Fixed the leak", "parser — working")
    with pytest.raises(Refused, match="I3"):
        parser.batch([step("state_reconcile"), step("graph_rename", node="Parser", new_name="Lexer")], "Both")
    parser.batch([concept("Leaks come from views"), connect("$0.id", "Parser", "affects")], "A thought")
    assert "Leaks come from views" in parser.recall("Parser").text


def test_a_general_dead_end_rests_on_a_decision(harbour):
    record(
        harbour,
        "Tried push",
        {"target": "NEW jobs", "dead_end": "Push", "scope": "general", "decision": "Poll the queue"},
    )
    reconcile(harbour)
    assert "Poll the queue" in [entry["name"] for entry in harbour.call("state_why", {"claim": "jobs"}).evidence]


def test_orient_without_a_state_graph(harbour):
    seen = harbour.call("state_orient")
    assert [entry["name"] for entry in seen.decisions + seen.questions] == ["Poll the queue", "Is the queue ordered?"]
    harbour.call("graph_answer", {"question": "Is the queue ordered?", "answer": "Per key", "explanation": "Seen"})
    harbour.call(
        "graph_supersede", {"old": "Poll the queue", "new_name": "Push", "new_understanding": "x", "why": "Lag"}
    )
    seen = harbour.call("state_orient")
    assert [entry["name"] for entry in seen.decisions + seen.questions] == ["Push"]


def test_orient_keeps_to_any_budget_and_counts_what_it_leaves_out(parser):
    record(parser, "Planned", *(f"NEW 部品 number {n} — open: Still to be designed." for n in range(59)))
    reconcile(parser)
    record(parser, "Profiled it", "parser — the leak is in the lexer")
    for budget in (100, 150, 400, 1500, 5000):
        seen = parser.call("state_orient", {"budget": budget})
        assert estimate_tokens(seen.text) <= budget
        assert len(re.findall(r"(?m)^- (open|broken): ", seen.text)) + seen.left_out == 60
        assert (f"({seen.left_out} more left out" in seen.text) == bool(seen.left_out)
    assert seen.left_out == 0
    assert re.search(r"broken: Parser \[\w+\] \(1 pending\)", seen.text)


def test_the_guard_knows_invalidated_predictions_and_unreconciled_dead_ends(memory):
    failed = [concept("Sticky sessions survive deploys", "prediction"), concept("Users were logged out", "experiment")]
    assert "Dead end" not in memory.batch([*failed, connect("$1.id", "$0.id", "invalidates")], "A trial").text
    retry = memory.batch(
        [concept("Make sessions sticky", "hypothesis"), connect("$0.id", "Users were logged out")], "x"
    )
    assert "was invalidated by Users were logged out" in retry.text
    assert "Dead end" not in record(memory, "Tried a Bloom filter", "NEW revocation — dead end: Bloom filters lie").text
    assert "not reconciled yet" in record(memory, "Built a bloom filter", none="a trial").text


def test_the_guard_finds_an_old_dead_end_among_hundreds(parser):
    record(parser, "Swept the options", *(f"parser — dead end: Option{n} stalls" for n in range(230)))
    assert "Pooling buffers only hides" in record(parser, "Pool the buffers", none="a trial").text


def test_the_five_tools_fit_their_share_of_a_tool_list():
    tools = [op for name, op in all_operations().items() if name.startswith("state_")]
    listed = [{"name": op.name, "description": op.summary, "inputSchema": input_schema(op)} for op in tools]
    assert len(tools) == 5
    assert len(json.dumps(listed, separators=(",", ":"))) <= 2_700


@pytest.mark.parametrize(
    ("target", "separator", "delta"),
    [
        ("NEW parser", " -- ", "It leaks — badly"),
        ("parser", " - ", "broken: It leaks — badly"),
        ("parser", ": ", "dead end: a pool - it hides the leak"),
        ("NEW parser", ": ", "broken"),
        ("NEW: Parser - phase 2", " -- ", "It leaks"),
        ("Tickets: open", " — ", "There are many"),
        ("Auth: tokens", " - ", "They expire"),
        ("Auth: tokens", "", ""),
    ],
)
def test_where_an_impact_line_divides(target, separator, delta):
    assert split_line(target + separator + delta) == (target, delta)


def test_work_in_progress_stays_on_the_frontier(memory):
    record(memory, "Began a cache", "NEW cache -- Working on it — slowly")
    reconcile(memory)
    assert "open: Cache [" in str(memory.call("state_orient"))


def test_a_status_given_without_a_text_does_not_leave_the_old_words_leading(parser):
    fix = record(parser, "Freed the views", "parser — fixed: The lexer frees its views.", "NEW lexer — working")
    assert "sets no status" in fix.text
    handle = reconcile(parser).left[0]["impact"]
    assert parser.call("state_why", {"claim": handle}).id == fix.id
    reconcile(parser, updates=[{"claim": "Parser", "status": "working", "cites": [handle]}])
    lines = parser.call("state_why", {"claim": "parser"}).text.split("\n")
    assert "frees its views" in lines[1] and lines[2].startswith("Before (broken): It leaks")
    reconcile(parser, updates=[{"claim": "Parser", "status": "blocked"}])
    assert parser.call("state_orient").frontier[0]["text"] == "Now blocked."


def test_prose_beside_a_dead_end_reaches_the_claim_once(parser):
    for failed in ("An arena", "A slab"):
        record(parser, failed, {"claim": "parser", "text": "Only the lexer is affected.", "dead_end": failed})
    assert not reconcile(parser).left
    assert parser.call("state_orient").frontier[0]["text"] == "It leaks on long input. Only the lexer is affected."


def test_what_is_not_reconciled_yet_can_be_read(parser):
    record(parser, "Freed the views", "parser — working", "NEW cache — broken: It serves stale pages.")
    seen = parser.call("state_orient").text
    assert re.search(r"broken: Parser \[\w+\] \(1 pending; last recorded as working\)", seen)
    assert "Cache [new] (1 pending; last recorded as broken): It serves stale pages." in seen
    assert "status broken → working" in parser.call("state_why", {"claim": "parser"}).text
    assert [entry["name"] for entry in parser.call("state_why", {"claim": "cache"}).evidence] == ["Freed the views"]


def test_a_new_claim_that_looks_like_an_old_one_is_pointed_out(parser):
    assert "apart from Parser" in record(parser, "Looked again", "NEW the-parsers — open").text
    assert "apart from" not in record(parser, "Planned", "NEW parser-v2 — open").text


def test_orient_says_what_works_why_it_was_decided_and_what_that_replaced(harbour):
    record(harbour, "Shipped", "NEW delivery — working: Jobs arrive.", "NEW retries — working")
    reconcile(harbour)
    record(harbour, "Broke it", "retries — broken")
    change = {"old": "Poll the queue", "new_name": "Push", "new_understanding": "Workers sleep", "why": "Lag"}
    harbour.call("graph_supersede", change)
    seen = harbour.call("state_orient")
    assert [(claim["name"], claim["text"]) for claim in seen.working] == [("Delivery", "Jobs arrive.")]
    assert "(replaces Poll the queue): Workers sleep | why: Lag" in seen.text and "(more" not in seen.text
    store_resource(harbour, "Decision", "Stream", rationale="Order")
    harbour.batch([connect("Stream", "Poll the queue", "supersedes")], "Another way")
    assert harbour.call("state_orient").text.count("also supersedes Poll the queue") == 2
    for workers in range(9):
        store_resource(harbour, "Decision", f"Use {workers} workers", rationale=f"Load at {workers}")
    assert "\n(more: memory_search)\n" in harbour.call("state_orient").text


def test_a_dead_end_stays_believed_and_does_not_warn_off_its_remedy(harbour):
    failed = "delivery — dead end: Polling the queue makes workers fight over rows"
    record(harbour, "Load test", "NEW delivery — broken", failed, cites=["Poll the queue"])
    reconcile(harbour)
    packet = harbour.call("graph_understand", {"task": "Improve delivery", "focus": ["Load test"]})
    assert [entry["name"] for entry in packet.dead_ends] == [failed.partition(": ")[2]] and not packet.outdated
    assert re.search(r"Delivery \[State \w+\] is broken", packet.text)
    change = {"old": "Poll the queue", "new_name": "Stop polling the queue", "new_understanding": "Push", "why": "Rows"}
    assert "Dead end" not in harbour.call("graph_supersede", change).text
    assert "Dead end" in record(harbour, "Poll the queue more often", none="a trial").text


def test_a_warning_about_outdated_evidence_can_be_answered(harbour, store):
    record(harbour, "Shipped", "NEW delivery — working", cites=["Poll the queue"])
    reconcile(harbour)
    change = {"old": "Poll the queue", "new_name": "Push", "new_understanding": "Workers sleep", "why": "Lag"}
    harbour.call("graph_supersede", change)
    assert "YELLOW I4: Delivery" in cli("check", store=store).stdout
    reconcile(harbour, updates=[{"claim": "Delivery", "cites": ["Push"]}])
    record(harbour, "Load test", "NEW load — broken: Slow. Dead end: Polling fights", cites=["Poll the queue"])
    assert "I4" not in reconcile(harbour).text + cli("check", store=store).stdout


def test_the_terminal_answers_first_guesses(parser, store):
    assert "Try `memgraph orient`" in cli("status", store=store, code=2).stderr
    assert "state" in cli("views", "list", store=store).stdout
    assert "no such project" in cli("--project", "misspelt", "orient", store=store).stdout
    assert "Put ` -- `" in cli("record", "--title", "Mended", "--impact", "parser: done", store=store, code=2).stderr


def test_orient_reopens_what_a_forgotten_node_had_settled(harbour):
    harbour.call("graph_answer", {"question": "Is the queue ordered?", "answer": "Per key", "explanation": "Seen"})
    harbour.call(
        "graph_supersede", {"old": "Poll the queue", "new_name": "Push", "new_understanding": "x", "why": "Lag"}
    )
    for mistake in ("Per key", "Push"):
        harbour.call("memory_forget", {"name": mistake, "reason": "Meant for another project"})
    seen = harbour.call("state_orient")
    assert [entry["name"] for entry in seen.decisions + seen.questions] == ["Poll the queue", "Is the queue ordered?"]


def test_orient_names_constraints_and_explains_the_frontier_first(parser):
    parser.call("memory_store_concept", {"concept_type": "Constraint", "label": "No native code"})
    record(parser, "Planned", *(f"NEW part {n} — open: It still needs design {n}." for n in range(4)))
    record(parser, "Tried", *(f"parser — dead end: Allocator {n} leaks as well" for n in range(3)))
    reconcile(parser)
    seen = parser.call("state_orient", {"budget": 500}).text
    assert seen.count("It still needs design") == 4 and "Constraints:\n- No native code" in seen


def test_updates_leave_out_the_bookkeeping(parser):
    updates = parser.call("graph_updates", {"since": "2000-01-01"}).text
    assert "Parser [State" in updates and "ImpactReceipt" not in updates and " partOf " not in updates


def test_superseding_with_a_node_that_exists_says_how_to_link_it(harbour):
    store_resource(harbour, "Decision", "Push", rationale="Lag")
    change = {"old": "Poll the queue", "new_name": "Push", "new_understanding": "Workers sleep", "why": "Lag"}
    with pytest.raises(Refused, match="To make it the successor, graph_connect"):
        harbour.call("graph_supersede", change)

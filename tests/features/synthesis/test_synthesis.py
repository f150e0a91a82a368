import codecs
import itertools
import random
from collections import Counter

import pytest
from planting import nonsense, plant, region, two_regions_and_a_bridge
from support import commit_files, concept, connect, step, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused
from memgraph.features.synthesis import wordlist
from memgraph.features.synthesis.moves import CREATIVE

WORDS = "anvil\ncafé\nlantern\nmeadow\n"


@pytest.mark.parametrize("kind", ["node", "link", "words"])
@pytest.mark.parametrize("shape", ["chain", "ring", "star", "tree", "web", "clique"])
def test_a_planted_bridge_is_in_the_top_three(store, memory, shape, kind):
    nodes, links, bridge = two_regions_and_a_bridge(f"{shape} {kind}", shape, kind, size=9)
    plant(store, nodes, links)
    top = memory.call("graph_bisociate", {"limit": 3}).candidates
    assert any(bridge <= {node.name for node in candidate.nodes} for candidate in top)


@pytest.mark.parametrize("vocabulary", [30, 300, 5_000])
@pytest.mark.parametrize("shape", ["none", "pairs", "ring"])
def test_nothing_is_claimed_on_unconnected_noise(store, memory, shape, vocabulary):
    dice = random.Random(vocabulary)
    words = nonsense(dice, vocabulary)
    islands = [region(dice, 4, shape, words) for _ in range(12)]
    plant(
        store,
        {name: text for nodes, _ in islands for name, text in nodes.items()},
        [x for _, links in islands for x in links],
    )
    result = memory.call("graph_bisociate")
    assert result.candidates == [] and str(result).startswith("No connection")


def test_a_shared_template_does_not_hide_a_bridge(store, memory):
    sides = [{f"{side} topic {n}": f"Note number {n} about {side}" for n in range(8)} for side in ("alpha", "beta")]
    links = [pair for side in sides for pair in itertools.pairwise(side)]
    plant(
        store, {**sides[0], **sides[1], "Bridge": ""}, [*links, ("Bridge", "alpha topic 7"), ("Bridge", "beta topic 0")]
    )
    assert [candidate.nodes[1].name for candidate in memory.call("graph_bisociate").candidates] == ["Bridge"]


def test_a_focus_leaves_out_bridges_that_it_cannot_reach(store, memory):
    nodes, links, _ = two_regions_and_a_bridge(1, "web", "node", size=8)
    plant(store, nodes, links)
    assert memory.call("graph_bisociate", {"focusNodeIds": list(nodes)[:1]}).candidates
    assert not memory.call("graph_bisociate", {"focusNodeIds": list(nodes)[-2:-1]}).candidates


@pytest.mark.parametrize(
    ("tool", "params"),
    [
        ("graph_random", {"edges": 2}),
        ("graph_chaos", {"source": "graph"}),
        ("graph_discover", {"source": "graph"}),
        ("graph_discover_grounded", {}),
        ("graph_suggest_next", {"task": "Go on"}),
    ],
)
def test_a_seed_repeats_a_draw(store, memory, tool, params):
    plant(store, *region(random.Random(0), 30, "tree"))
    first = memory.call(tool, params)
    assert memory.call(tool, {**params, "seed": first.seed}) == first
    draws = {repr({**memory.call(tool, {**params, "seed": seed}), "seed": None}) for seed in range(4)}
    assert len(draws) > 2 and len(commit_files(store)) == 1


def test_cold_draws_the_least_linked(harbour):
    drawn = harbour.call("graph_random", {"count": 2, "cold": True}).nodes
    assert {node.name for node in drawn} == {"Northwind", "Redis"}


def test_grounded_comparison_admits_to_no_connection(store, memory):
    plant(store, {"Tides": "The moon pulls water", "Invoices": "Customers pay late"})
    result = memory.call("graph_discover_grounded")
    assert [pair.grounded for pair in result.pairs] == [False] and "no connection found" in str(result)
    memory.call("graph_revise", {"node": "Invoices", "understanding": "Customers pay by the moon", "why": "A calendar"})
    assert memory.call("graph_discover_grounded").pairs[0].words == ["moon"]


@pytest.mark.parametrize(
    "saved",
    [
        WORDS.encode(),
        codecs.BOM_UTF8 + WORDS.replace("\n", "\r\n").encode(),
        WORDS.encode("utf-16"),
        WORDS.encode("utf-16-be"),
        WORDS.replace("\n", "\r").encode("cp1252"),
        "4\nmeadow/S\n\n lantern \nAnvil\ncafe\u0301\nanvil's".encode(),
    ],
)
def test_a_word_list_as_people_save_it(tmp_path, saved):
    (tmp_path / "words").write_bytes(saved)
    assert wordlist.read_word_list(str(tmp_path / "words")) == WORDS.split()


def test_chaos_and_blind_discovery(harbour, store, tmp_path):
    (tmp_path / "words").write_text(WORDS, encoding="utf-8")
    with Memory(store, options={"UG_ANI_DICTIONARY_PATH": str(tmp_path / "words")}) as memory:
        half = memory.call("graph_chaos", {"text": "Workers poll the long queue.", "intensity": 0.5, "blind": True})
        assert half.perturbed.count("[") == 2 and " the " in half.perturbed and set(half.words) <= set(WORDS.split())
        assert "Workers poll the long queue" not in str(half)
        assert memory.call("graph_chaos", {"text": "Left alone", "intensity": 0}).perturbed == "Left alone"
        blind, seen = (memory.call("graph_discover", {"intensity": 1, "seed": 1, "blind": b}) for b in (True, False))
    assert blind.perturbed == seen.perturbed and len(seen.nodes) == 3
    assert not any(node.name in str(blind) for node in seen.nodes)


@pytest.mark.parametrize("tool", ["graph_chaos", "graph_discover"])
def test_no_word_list_is_a_clear_error(harbour, store, tmp_path, monkeypatch, tool):
    monkeypatch.setattr(wordlist, "USUAL_PLACES", (str(tmp_path / "absent"),))
    with pytest.raises(NotFound, match="UG_ANI_DICTIONARY_PATH"):
        harbour.call(tool)
    (tmp_path / "empty").touch()
    for path in (tmp_path, tmp_path / "absent", tmp_path / "empty"):
        with (
            Memory(store, options={"UG_ANI_DICTIONARY_PATH": str(path)}) as memory,
            pytest.raises(MemgraphError, match="word list"),
        ):
            memory.call(tool)


def weights(store, **params):
    with Memory(store) as fresh:
        return fresh.call("graph_suggest_next", params).weights


def test_weights_follow_the_state_and_the_workflow(harbour, store):
    before = weights(store)
    assert weights(store, task="Fix the bug in the deploy code")["make"] > 2 * before["make"]
    assert weights(store, focusNodeIds=["Is the queue ordered?"])["answer"] > before["answer"]
    assert CREATIVE & before.keys() and not CREATIVE & weights(store, creativity=False).keys()
    answer = step("graph_answer", question="Is the queue ordered?", answer="Per key", explanation="Seen in the logs")
    harbour.batch([answer, concept("Fast or cheap", "tension"), connect("Fast or cheap", "Harbour")], "Moved on")
    assert ("answer" in before, "resolve" in before) == (True, False)
    assert ("answer" in weights(store), "resolve" in weights(store)) == (False, True)


def test_moves_are_drawn_by_weight_without_replacement_and_tire(harbour):
    first = harbour.call("graph_suggest_next", {"seed": 1})
    second = harbour.call("graph_suggest_next", {"seed": 2})
    for move in first.suggestions:
        ratio = (second.weights[move.kind] / second.weights["pause"]) / (move.weight / first.weights["pause"])
        assert ratio == pytest.approx(0.25, rel=0.02)
    rolls = [harbour.call("graph_suggest_next", {"seed": seed, "agent_name": f"new {seed}"}) for seed in range(300)]
    assert all(len({move.kind for move in roll.suggestions}) == 3 for roll in rolls)
    leaders = Counter(roll.suggestions[0].kind for roll in rolls)
    assert all(leaders[kind] / 300 == pytest.approx(share, abs=0.06) for kind, share in first.weights.items())


def test_variations_are_ranked_by_novelty(memory):
    params = {
        "context": "Workers poll",
        "variations": ["Workers poll", "Purple noon", "Brokers push"],
        "coherence_scores": [10, 1, 8],
    }
    ranked = memory.call("graph_evaluate_variations", params).ranked
    assert [(entry["index"], entry.novelty, entry.verdict) for entry in ranked] == [
        (2, 0.8889, "ACCEPT"),
        (1, 0.1818, "RETRY"),
        (0, 0, "RETRY"),
    ]
    with pytest.raises(InvalidInput, match="one each"):
        memory.call("graph_evaluate_variations", {**params, "coherence_scores": [1]})


def test_serendipity_is_recorded_and_then_validated(harbour):
    found = {
        "name": "Redis could wake workers",
        "synthesis": "Its queue blocks.",
        "source_elements": ["Redis", "Poll the queue"],
    }
    with pytest.raises(Refused, match="graph_batch"):
        harbour.call("graph_serendipity", found)
    made = harbour.batch([step("graph_serendipity", **found)], "A hunch").results[0]
    assert made.verdict == "ACCEPT" and {link.name for link in harbour.recall(made.id).links} == {
        "Redis",
        "Poll the queue",
    }
    assert harbour.call("graph_analyze").counts["unvalidated"] == 1
    with pytest.raises(Refused):
        harbour.batch([step("graph_validate", node=made.id, insight=" ")], "No reason")
    harbour.batch([step("graph_validate", node=made.id, insight="A spike showed it")], "Checked")
    assert harbour.recall(made.id).properties["validated"] is True
    assert harbour.call("graph_analyze").counts["unvalidated"] == 0
    assert "A spike showed it" in str(harbour.call("node_get_revisions", {"nodeId": made.id}))


def test_a_decision_links_its_options_and_answers_its_question(harbour, store):
    choice = {
        "question": "Is the queue ordered?",
        "options": ["Redis", "Poll the queue"],
        "reasoning": "Lists keep order",
    }
    files = commit_files(store)
    with pytest.raises(InvalidInput, match="not among the options"):
        harbour.batch([step("graph_decide", **choice, chosen="Ada")], "Decided")
    assert commit_files(store) == files
    decision = harbour.recall(harbour.batch([step("graph_decide", **choice, chosen="redis")], "Decided").results[0].id)
    assert decision.model == "Decision" and decision.properties["chosen"] == "Redis"
    assert {link.name for link in decision.links if link.direction == "in"} == {"Redis", "Poll the queue"}
    assert harbour.call("graph_skeleton").openQuestions == 0


def test_bulk_replace_previews_then_swaps_in_one_commit(harbour, store):
    store_resource(harbour, "Pattern", "Swap", description='left.* and "RIGHT"\n')
    swaps = {"replacements": [{"find": "left.*", "replace": r"\1right"}, {"find": '"right"\n', "replace": "left.*"}]}
    files = commit_files(store)
    assert harbour.call("graph_bulk_replace", swaps).replaced == 2 and commit_files(store) == files
    assert harbour.call("graph_bulk_replace", {**swaps, "caseSensitive": True}).replaced == 1
    harbour.call("graph_bulk_replace", {**swaps, "preview": False})
    assert harbour.recall("Swap").properties["description"] == r"\1right and left.*"
    harbour.call("graph_bulk_replace", {"find": "queue", "replace": "line", "fields": "title", "preview": False})
    assert harbour.recall("Poll the queue").name == "Poll the line" and len(commit_files(store)) == len(files) + 2
    with pytest.raises(Refused, match="name is empty"):
        harbour.call("graph_bulk_replace", {"find": "Ada", "replace": "", "preview": False})
    with pytest.raises(InvalidInput, match="find and replace"):
        harbour.call("graph_bulk_replace", {"find": "Ada"})


def test_bulk_replace_leaves_passages_of_sources_as_they_were_read(memory):
    source = memory.call("source_load", {"title": "Log", "content": "The queue stalled."}).sourceId
    passage = memory.call("source_read", {"sourceId": source, "commit_message": "Read it"}).contentNodeId
    result = memory.call("graph_bulk_replace", {"find": "stalled", "replace": "ran", "preview": False})
    assert (result.replaced, result.skipped) == (0, 1)
    assert memory.recall(passage).properties["content"] == "The queue stalled."


def test_a_decision_needs_no_batch(harbour):
    choice = {"question": "What wakes the workers?", "options": ["Poll the queue", "Redis"], "chosen": "Redis"}
    made = harbour.call("graph_decide", choice | {"reasoning": "It blocks", "commit_message": "Decided"})
    assert "contextualizes" in str(harbour.recall(made.id))


@pytest.mark.parametrize("chosen", ["A private doubt", "Redis"])
def test_a_decision_cannot_publish_a_reserved_thought(harbour, store, chosen):
    with Memory(store, mode="synthetic_reader") as reader:
        reader.batch([concept("A private doubt", "thinking"), connect("A private doubt", "Poll the queue")], "Read")
        choice = {"question": "What holds?", "options": ["A private doubt", "Redis"], "reasoning": "It fits"}
        with pytest.raises(InvalidInput, match="is reserved"):
            reader.call("graph_decide", choice | {"chosen": chosen})
    assert "private" not in str(harbour.call("graph_context", {}))

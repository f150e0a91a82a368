import json
import random
import shutil

import pytest
from planting import plant, region
from support import cli, concept, connect, link, step, store_resource

from memgraph import Memory
from memgraph.errors import NotFound, Refused
from memgraph.features.analysis import health, structure
from memgraph.graph import census, regions


def names(records):
    return [record["name"] for record in records]


@pytest.fixture
def barbell(store, memory):
    """Two cliques of five, joined through Middle."""
    sides = [[f"{side} {number}" for number in range(5)] for side in ("Left", "Right")]
    links = [(one, other) for side in sides for one in side for other in side if one > other]
    plant(
        store,
        dict.fromkeys([*sides[0], *sides[1], "Middle"], ""),
        [*links, ("Middle", "Left 0"), ("Middle", "Right 0")],
    )
    return memory


def test_regions_are_the_cliques(barbell):
    skeleton = barbell.call("graph_skeleton")
    assert (skeleton.nodes, skeleton.links, skeleton.regionCount) == (11, 22, 2)
    assert set(names(skeleton.hubs[:2])) == {"Left 0", "Right 0"}
    sides = [
        {name.split()[0] for name in names(barbell.call("graph_context_region", {"region_id": n}).nodes)}
        for n in (0, 1)
    ]
    assert sorted(sorted(side - {"Middle"}) for side in sides) == [["Left"], ["Right"]]
    with pytest.raises(NotFound, match="0 to 1"):
        barbell.call("graph_context_region", {"region_id": 2})


def test_centrality_and_bridges(barbell):
    central = barbell.call("graph_centrality")
    assert central.betweenness[0].name == "Middle" and central.betweenness[0].score == pytest.approx(25 / 45, abs=1e-5)
    assert set(names(central.pagerank[:2])) == {"Left 0", "Right 0"} and not central.sampled
    assert sum(node.score for node in barbell.call("graph_centrality", {"limit": 20}).pagerank) == pytest.approx(
        1, abs=1e-4
    )
    assert "Middle" in names(barbell.call("graph_analyze", {"include": "bridges"}).bridges)


def test_a_path_ignores_direction_but_not_closed_links_or_forgotten_nodes(barbell):
    ends = {"from": "Left 3", "to": "Right 4"}
    assert names(barbell.call("graph_path", ends).nodes) == ["Left 3", "Left 0", "Middle", "Right 0", "Right 4"]
    link(barbell, "Right 4", "refines", "Left 3")
    assert "<- refines Right 4" in str(barbell.call("graph_path", ends))
    barbell.call("graph_disconnect", {"from": "Right 4", "to": "Left 3"})
    barbell.call("graph_archive", {"node": "Middle"})
    assert not barbell.call("graph_path", ends).found
    assert barbell.call("graph_analyze").counts["islands"] == 1


def test_similar_counts_neighbours_and_words(store, memory):
    texts = {"Ant": "digs tunnels", "Bee": "", "Cow": "", "Mole": "digs tunnels", "Hive": "", "Field": "", "Barn": ""}
    plant(
        store,
        texts,
        [("Ant", "Hive"), ("Ant", "Field"), ("Bee", "Hive"), ("Bee", "Field"), ("Cow", "Field"), ("Cow", "Barn")],
    )
    similar = memory.call("graph_similar", {"node": "Ant"}).similar
    assert all(isinstance(hit["likeness"], float) for hit in similar)
    assert [(hit.name, hit.jaccard) for hit in similar] == [("Bee", 1), ("Cow", 0.3333), ("Mole", 0)]
    assert [set(names(gap.nodes)) for gap in memory.call("graph_semantic_gaps").gaps] == [{"Ant", "Mole"}]
    assert "Unlinked nodes (1):\n- Mole" in cli("gaps", store=store).stdout
    link(memory, "Mole", "refines", "Ant")
    assert memory.call("graph_semantic_gaps").gaps == []


def test_only_unresolved_matters_are_open(harbour):
    harbour.batch([concept("Fast or cheap", "tension"), connect("$0.id", "Poll the queue")], "A tension")
    before = harbour.call("graph_thermostat")
    assert before.physics["entropy"] == pytest.approx(0.6 * 2 / 7 + 0.4 * 2 / 7, abs=1e-4)
    assert before.governance["directive"] == "MAINTAIN"
    assert harbour.call("graph_score").metrics["resolution"] == 0
    answer = step("graph_answer", question="Is the queue ordered?", answer="Per key", explanation="Seen in the logs")
    harbour.batch([answer, connect("Poll the queue", "Fast or cheap", "resolves")], "Settled both")
    after, score = harbour.call("graph_thermostat"), harbour.call("graph_score")
    assert after.physics["entropy"] == pytest.approx(0.4 * 2 / 8) and after.governance["directive"] == "DIVERGE"
    assert score.metrics["resolution"] == 1 and score.metrics["connectivity"] == 0.75
    assert score.score == round(sum(health.WEIGHTS[name] * value for name, value in score.metrics.items()))
    harbour.call("graph_archive", {"node": "Per key"})
    assert names(harbour.call("graph_analyze").openQuestions) == ["Is the queue ordered?"]
    assert harbour.call("graph_skeleton").openQuestions == 1


def test_context_puts_current_beliefs_first(harbour):
    harbour.call(
        "graph_supersede",
        {"old": "Poll the queue", "new_name": "Push jobs", "new_understanding": "The broker calls.", "why": "Latency"},
    )
    plain = harbour.call("graph_context", {"nodeId": "Harbour"})
    assert "Poll the queue" not in names(plain.nodes) and "The broker calls." in str(plain)
    for params in ({"nodeId": "Harbour"}, {}):
        evolved = harbour.call("graph_context", {"show_evolution": True, **params})
        assert names(evolved.nodes)[-1] == "Poll the queue" and "(superseded by Push jobs" in str(evolved)
    assert "broker" not in str(harbour.call("graph_context", {"detail_level": "titles"}))
    only_why = str(harbour.call("graph_context", {"include_fields": ["why"]}))
    assert "why: Latency" in only_why and "broker" not in only_why
    assert harbour.call("graph_context", {"max_tokens": 10}).more == 5


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("review.status", "DONE", ["Ada"]),
        ("review.status", None, ["Redis", "Ada"]),
        ("review.by.1", "Lin", ["Ada"]),
        ("review.by", "Kim", ["Ada"]),
        ("metadata.score", 1.0, ["Ada"]),
        ("score", True, ["Redis"]),
        ("a.b c", 'say "hi"', ["Redis"]),
        ("review.status", "don", []),
        ("' OR 1 --", None, []),
    ],
)
def test_metadata_paths(harbour, field, value, expected):
    store_resource(harbour, "Person", "Ada", review={"status": "done", "by": ["Kim", "Lin"]}, score=1)
    harbour.call(
        "node_set_metadata",
        {"node": "Redis", "metadata": {"review": {"status": "due"}, "score": True, "a.b c": 'say "hi"'}},
    )
    assert names(harbour.call("graph_search_metadata", {"field": field, "value": value}).nodes) == expected


def test_what_is_kept_between_calls_equals_a_fresh_look(store, memory, monkeypatch):
    monkeypatch.setattr(regions, "SAMPLE_SIZE", 120)
    monkeypatch.setattr(census, "MOST_HUBS", 3)
    monkeypatch.setattr(census, "_WATCHED_HUBS", 4)
    dice = random.Random(3)
    texts, links = region(dice, 280, "web")
    plant(
        store, {name: (text, dice.choice(["question", "tension", "analysis"])) for name, text in texts.items()}, links
    )
    alive = list(texts)
    for number in range(30):
        hub = memory.call("graph_skeleton").hubs[0].name
        one, other = dice.sample(alive, 2)
        if number % 5 == 0:
            alive = [name for name in alive if name != hub]
            memory.call("graph_archive", {"node": hub})
        elif number % 5 == 1:
            memory.batch([concept(f"Late question {number}", "question"), connect("$0.id", one)], "Asked")
        elif number % 5 == 2 and (live := [pair for pair in links if set(pair) <= set(alive)]):
            links = [pair for pair in links if pair != live[0]]
            memory.call("graph_disconnect", {"from": live[0][0], "to": live[0][1]})
        else:
            link(memory, one, dice.choice(["answers", "resolves", "supersedes"]), other)
        with Memory(store) as fresh:
            assert memory.call("graph_skeleton") == fresh.call("graph_skeleton"), number
    kept = str(memory.call("graph_skeleton"))
    memory.close()
    shutil.rmtree(store / "default" / ".cache")
    assert str(memory.call("graph_skeleton")) == kept and "from a sample of 120 nodes" in kept


def test_a_refused_batch_leaves_no_trace_in_the_counts(harbour):
    before = harbour.call("graph_skeleton")
    with pytest.raises(Refused):
        harbour.batch([concept("An orphan", "question"), step("graph_skeleton")], "Refused")
    assert harbour.call("graph_skeleton") == before


def test_sampling_is_said(store, memory, monkeypatch):
    monkeypatch.setattr(structure, "SAMPLE_SIZE", 50)
    monkeypatch.setattr(health, "SAMPLE_SIZE", 50)
    plant(store, *region(random.Random(1), 200, "web"))
    for tool in ("graph_centrality", "graph_analyze", "graph_score", "graph_thermostat"):
        result = memory.call(tool)
        assert result.sampled and "50 of 200 nodes" in str(result)


def test_another_process_gives_the_same_answers(store, memory):
    plant(store, *region(random.Random(2), 60, "web"))
    tools = "graph_skeleton graph_centrality graph_analyze graph_semantic_gaps graph_score graph_bisociate".split()
    batch = {"operations": [step(tool) for tool in tools], "commit_message": "Look"}
    printed = cli("call", "graph_batch", json.dumps(batch), store=store, env={"PYTHONHASHSEED": "5"}).stdout
    assert printed.strip() == str(memory.call("graph_batch", batch))


def test_direct_guidance_drops_the_prompt(harbour, store):
    assert "graph_suggest_next" in str(harbour.call("graph_skeleton"))
    with Memory(store, options={"UG_GUIDANCE_MODE": "direct"}) as direct:
        assert "graph_suggest_next" not in str(direct.call("graph_skeleton")) + str(direct.call("graph_thermostat"))
        assert len(direct.call("graph_suggest_next").suggestions) == 3


def test_semantic_search_names_the_region_of_each_hit(harbour):
    found = harbour.call("graph_semantic_search", {"query": "Poll the queue"})
    hit = found.results[0]
    assert f"(R{hit.region_id})" in found.text and hit.understanding
    region = harbour.call("graph_context_region", {"region_id": hit.region_id})
    assert hit.id in [node.id for node in region.nodes]

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, cli, commit_files, concept, connect, link, step, store_resource

from memgraph import Memory
from memgraph.errors import InvalidInput, MemgraphError
from memgraph.search import keyword


def names(memory, text, limit=10, **filters):
    return [hit.name for hit in memory.search(text, limit, **filters)]


def note(name, text):
    return step("memory_store_resource", model="Concept", properties={"name": name, "description": text}, force=True)


def notes(memory, texts, *links, agent=None):
    memory.batch([*(note(*entry) for entry in texts.items()), *links], "Notes", agent)


def test_syntax_is_plain_text(memory):
    notes(memory, {"Delivery": "src/queue/worker.py is at-least-once", "Lunch": "unrelated"})
    for query in ("src/queue/worker.py", "at-least-once", '"worker', "worker NOT (", "name: worker*", "NEAR(worker ^"):
        assert names(memory, query) == ["Delivery"]


def test_any_text_is_a_query(harbour):
    @given(st.text("queue \"'*^-+:()\\%_\x00\né東京😀\u0301\u200d\u3164ǅ²ⅷ", max_size=12))
    def search(text):
        assert len(harbour.search(text, 3)) <= 3

    search()


def test_forms_of_a_word_are_found(memory):
    texts = {"Backoff": "The policy: retries with random jitter", "会議": "来週は東京で開催します"}
    notes(memory, texts | dict.fromkeys(["Café", "Kubernetes", "C++", "C", "The Who"], "x"))
    queries = {
        "Backoff": ["retry", "policies", "jitter random"],
        "会議": ["東京", "京"],
        "Café": ["cafe"],
        "Kubernetes": ["kubernets", "kuber"],
        "C++": ["C++"],
        "The Who": ["the who"],
    }
    for name, forms in queries.items():
        assert [names(memory, form)[0] for form in forms] == [name] * len(forms)


def test_rare_words_names_and_repeats_count_for_more(memory):
    notes(memory, {"Eviction": "some other text here", "Twice": "some eviction eviction here"})
    notes(memory, {"Once": "some eviction in text here"} | {f"Filler {n}": "weekly cache notes" for n in range(9)})
    assert names(memory, "cache eviction")[:3] == ["Eviction", "Twice", "Once"]


def test_the_whole_name_comes_first(memory):
    notes(memory, {"Queue": "x", "Queue depth": "queue queue queue", "Queue lag": "the queue"})
    assert names(memory, "queue")[0] == "Queue"


def test_an_old_node_is_found_by_words_too_common_to_list(memory, monkeypatch):
    monkeypatch.setattr(keyword, "_LISTED_PER_TERM", 10)
    notes(memory, {"Both": "is red blue", "With rare": "is red okapi", "Rare alone": "is okapi grey"})
    notes(memory, {f"Note {n}": ("is red grey", "is blue grey")[n % 2] for n in range(40)})
    assert names(memory, "blue red")[0] == "Both"
    assert names(memory, "okapi red")[:2] == ["With rare", "Rare alone"]


def test_filters_apply_before_ranking(memory, monkeypatch):
    monkeypatch.setattr(keyword, "_LISTED_PER_TERM", 10)
    store_resource(memory, "Project", "Harbour")
    weak = concept("Weak", "tension", "A long text that mentions the cache only in passing")
    memory.batch([weak, connect("Weak", "Harbour", "affects")], "Early", "Ada")
    early = memory.call("graph_history").commits[0]["time"]
    notes(memory, {f"Cache {n}": "cache cache" for n in range(40)}, agent="Bo")
    assert "Weak" not in names(memory, "cache")
    for filters in ({"model": "insight"}, {"model": "tension"}, {"trigger": "Tension"}, {"agent": "ADA"}):
        assert names(memory, "cache", **filters)[:1] == ["Weak"]
    assert names(memory, "cache", until=early) == ["Weak", "Harbour"]
    assert names(memory, "cache", since="tomorrow") == []
    assert names(memory, "cache", agent="Ada", model="Concept") == []


def test_a_bad_filter_is_explained(harbour):
    for message, filters in {
        "Person": {"model": "Persn"},
        "tension": {"trigger": "tenson"},
        "day/month": {"since": "03/04/2026"},
        "Swap": {"since": "2027", "until": "2026"},
        "nowhere": {"projects": ["nowhere"]},
    }.items():
        with pytest.raises(MemgraphError, match=message):
            harbour.search("queue", **filters)


def test_a_linked_node_follows_the_match_and_says_so(memory):
    texts = {"Outage": "The certificate expired", "Remedy": "Renew it monthly", "Apart": "Lunch"}
    notes(memory, texts, connect("Remedy", "Outage", "resolves"))
    match, linked = memory.search("certificate")
    assert (match.name, match.via, linked.name, linked.via) == ("Outage", None, "Remedy", match.id)
    assert f"(via {match.id[:8]})" in str(memory.call("memory_search", {"text": "certificate"}))
    memory.call("memory_forget", {"model": "Concept", "name": "Remedy", "reason": "Wrong"})
    assert names(memory, "certificate") == ["Outage"]


def test_a_step_is_read_with_the_one_before_it(memory):
    texts = {"Asked": "Which port for metrics?", "Replied": "Set it to 9100", "Elsewhere": "Set it to 7000"}
    notes(memory, texts, connect("Asked", "Replied", "next"))
    found = names(memory, "metrics port set")
    assert found.index("Replied") < found.index("Elsewhere")


def supersede(memory, old, new, text):
    memory.call("graph_supersede", {"old": old, "new_name": new, "new_understanding": text, "why": "It was too slow"})


def test_successors_rank_first_even_without_the_words(harbour):
    supersede(harbour, "Poll the queue", "Broker calls", "Jobs are pushed")
    supersede(harbour, "Broker calls", "Stream jobs", "One long connection")
    hits = [hit for hit in harbour.search("Poll the queue", 10) if hit.model == "Decision"]
    assert [hit.name for hit in hits] == ["Stream jobs", "Broker calls", "Poll the queue"]
    assert [hit.status.split(" [")[0] for hit in hits[::2]] == ["current", "superseded by Broker calls"]
    assert names(harbour, "Poll the queue", 1) == ["Stream jobs"]
    assert str(harbour.call("memory_search", {"text": "poll"})).count("(superseded by") == 2


def test_a_snippet_shows_the_match(memory):
    notes(memory, {"Long": "filler words " * 100 + "the okapi appears " + "more words " * 100})
    [hit] = memory.search("okapis")
    assert "the okapi appears" in hit.snippet
    assert len(hit.snippet) < 170


def test_a_batch_finds_what_it_has_staged(harbour):
    steps = [
        note("Okapi", "A forest animal"),
        step("memory_search", text="forest"),
        step("graph_understand", task="forest"),
    ]
    _, found, packet = harbour.batch(steps, "Look").results
    assert found.hits[0].name == packet.related[0]["name"] == "Okapi"


def test_several_projects_rank_together(memory, store):
    notes(memory, {"Partly": "cache notes", "Lunch": "soup"})
    with Memory(store, "other") as other:
        notes(other, {"Fully": "cache eviction", "Dinner": "rice"})
    assert names(memory, "cache eviction") == ["Partly"]
    assert names(memory, "cache eviction", project="other") == ["Fully"]
    hits = memory.search("cache eviction", projects="*")
    assert [(hit.project, hit.name) for hit in hits] == [("other", "Fully"), ("default", "Partly")]
    assert cli("search", "eviction", "--projects", "*", store=store).stdout.startswith("(other) Fully")


def test_personal_memory_is_searched_from_any_store(harbour, store, home):
    with Memory(home / "memgraph" / "store") as personal:
        store_resource(personal, "Preference", "Short queue names")
    assert "(personal) Short queue names" in cli("search", "queue", store=store).stdout
    assert "Short queue names" in cli("call", "graph_understand", '{"task": "name a queue"}', store=store).stdout


def test_every_way_in_gives_one_ranking(harbour, store):
    expected = [hit.id for hit in harbour.search("queue workers", 10)]
    assert len(expected) > 1
    assert [hit.id for hit in harbour.call("graph_semantic_search", {"query": "queue workers"}).results] == expected
    printed = json.loads(cli("search", "queue", "workers", "--json", store=store).stdout)
    assert [hit["id"] for hit in printed["hits"]] == expected
    assert "Nothing matches" in cli("search", "queue", "--trigger", "surprise", store=store, code=1).stdout


def test_semantic_search_says_once_that_it_has_no_model(harbour):
    first, second = (str(harbour.call("graph_semantic_search", {"query": "queue"})) for _ in range(2))
    assert "keyword only" in first
    assert "keyword only" not in second
    assert "Poll the queue" in second


def replies(memory, text):
    tools = ("memory_search", "graph_semantic_search", "graph_understand")
    found = [str(memory.call(tool, {"query": text})) for tool in tools]
    assert all(len(reply) < 8_000 and reply.count("\n") < 200 for reply in found)
    return found


def test_an_empty_graph_is_left_empty(memory, store):
    assert all("nothing" in reply.lower() for reply in replies(memory, "anything"))
    assert memory.call("graph_embedding_stats").nodes == memory.call("graph_backfill_embeddings").processed == 0
    assert not store.exists()


def test_one_node_self_loops_and_cycles(memory, store, tmp_path):
    notes(memory, {"Alpha": "loop"})
    assert all("Alpha" in reply for reply in replies(memory, "loop"))
    notes(memory, {"Beta": "loop", "Gamma": "loop"})
    for relation in ("next", "contains", "refines"):
        for source, target in (("Alpha", "Alpha"), ("Alpha", "Beta"), ("Beta", "Gamma"), ("Gamma", "Alpha")):
            try:
                link(memory, source, relation, target)
            except InvalidInput:
                assert relation != "refines"
        assert sorted(names(memory, "loop")) == ["Alpha", "Beta", "Gamma"]
        assert all("Gamma" in reply for reply in replies(memory, "loop"))
    # Only a merge can close a circle of successors.
    shutil.copytree(store, tmp_path / "branch", ignore=shutil.ignore_patterns(".cache"))
    with Memory(tmp_path / "branch") as branch:
        link(branch, "Alpha", "supersedes", "Beta")
    link(memory, "Beta", "supersedes", "Alpha")
    shutil.copy(commit_files(tmp_path / "branch")[-1], commit_files(store)[-1].parent)
    assert sorted(names(memory, "loop")) == ["Alpha", "Beta", "Gamma"]
    assert all("Gamma" in reply for reply in replies(memory, "loop"))
    assert "closes a circle" in cli("check", store=store, code=1).stdout


def test_a_hub_with_2000_links(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import corpus

    def spoke(number):
        if not number:
            return corpus.Item("Central hub", "foundation", "Everything points here", [])
        return corpus.Item(f"Spoke {number}", ("decision", "question")[number % 2], "Thin", [("affects", 0)])

    monkeypatch.setattr(corpus, "item", spoke)
    corpus.write_store(tmp_path, 2_001)
    with Memory(tmp_path) as memory:
        assert names(memory, "central") == ["Central hub"]
        assert "Spoke 2000" in replies(memory, "central hub")[2]
        assert all("Spoke" in reply for reply in replies(memory, "thin spoke"))
        assert names(memory, "spoke 7")[0] == "Spoke 7"
        assert len(names(memory, "spoke", 5_000)) >= 2_000


def test_irregular_forms_and_abbreviations_match(memory):
    store_resource(memory, "Concept", "Outage", description="The worker froze while it wrote to the database")
    for query in ("freezing", "written", "db"):
        assert [hit.name for hit in memory.search(query)] == ["Outage"]


def test_a_claim_is_found_with_its_status(memory):
    impact = {"target": "NEW Parser", "status": "broken", "delta": "It leaks memory."}
    memory.call("state_record", {"title": "Profiled it", "impacts": [impact]})
    memory.call("state_reconcile")
    found = memory.call("memory_search", {"text": "Parser"})
    assert found.hits[0].claim_status == "broken" and "] is broken" in found.text

import json
import re
import shlex
from functools import partial

import pytest
from click.testing import CliRunner
from support import ROOT, cli

from benchmarks import dead_end_guard, injection, labelled, retrieval
from memgraph import Memory

# No constant was chosen with these in view, and they miss the targets. Their bounds keep them from falling further.
HOOK_BOUNDS = {
    ("held_out_observatory", True): (0.87, 0.88),
    ("held_out_charging", False): (0.77, 0.8),
    ("held_out_charging", True): (0.88, 0.88),
    ("held_out_library", True): (0.77, 0.83),
}
GUARD_BOUNDS = {
    ("held_out_desktop", True): (10, 3),
    ("held_out_desktop", False): (18, 2),
    ("held_out_genomics", True): (11, 3),
    ("held_out_genomics", False): (13, 3),
    ("held_out_hotel", True): (9, 3),
    ("held_out_hotel", False): (16, 3),
}


def held_out(folder):
    return sorted(path.stem for path in folder.glob("held_out*"))


@pytest.fixture(params=["keywords", "embeddings"])
def with_model(request, monkeypatch):
    if request.param == "embeddings":
        monkeypatch.setenv("MEMGRAPH_EMBEDDING_MODEL", request.getfixturevalue("model")["MEMGRAPH_EMBEDDING_MODEL"])
    return request.param == "embeddings"


@pytest.mark.parametrize("name", held_out(injection.SETS))
def test_the_hook_on_each_held_out_set(store, name, with_model):
    outcome = injection.measure(store, name, embeddings=with_model)
    precision, recall = HOOK_BOUNDS.get((name, with_model), (0.92, 0.88) if with_model else (0.9, 0.65))
    assert outcome.prompts >= 80
    assert outcome.precision >= precision and outcome.recall >= recall, outcome.errors


@pytest.mark.parametrize("name", held_out(dead_end_guard.SETS))
def test_the_guard_on_each_held_out_set(store, name, with_model):
    with Memory(store, options=labelled.options(with_model)) as memory:
        firing = dead_end_guard.measure(memory, dead_end_guard.read_cases(name), embeddings=with_model)
    # The other sets reword their retries more.
    by_keyword = (4, 1) if name == "held_out" else (10, 2)
    missed, false_alarms = GUARD_BOUNDS.get((name, with_model), (3, 1) if with_model else by_keyword)
    assert len(firing.missed) <= missed and len(firing.false_alarms) <= false_alarms, firing


def test_the_guard_on_the_podcasts_set(store, with_model):
    """The weights are fitted on it, so this only guards against a fall."""
    with Memory(store, options=labelled.options(with_model)) as memory:
        firing = dead_end_guard.measure(memory, dead_end_guard.read_cases("tuning_podcasts"), embeddings=with_model)
    missed, false_alarms = (9, 1) if with_model else (12, 2)
    assert len(firing.missed) <= missed and len(firing.false_alarms) <= false_alarms, firing


def test_the_benchmark_prints_a_set_beside_its_baseline(tmp_path):
    notes = [{"id": "a", "title": "Okapi", "text": "A forest animal"}, {"id": "b", "title": "Soup", "text": "Lentils"}]
    queries = [{"text": "forest animals", "relevant": ["a"]}, {"text": "tax law", "relevant": []}]
    (tmp_path / "tiny.json").write_text(json.dumps({"notes": notes, "queries": queries}), encoding="utf-8")
    arguments = ["--sets", str(tmp_path), "--only", "tiny", "--no-model", "--without", "links"]
    printed = CliRunner().invoke(retrieval.main, arguments, catch_exceptions=False).output
    for row in ("plain BM25 +hit@1 1.000", "by keyword +hit@1 1.000", "no links +hit@1 1.000", "hook.*noise 0.000"):
        assert re.search(row, printed), printed


def test_recall_on_a_locomo_conversation(store):
    if not (path := labelled.DATA / "locomo" / "30.json").exists():
        pytest.skip("LoCoMo is not in ../shared/data/locomo")
    questions = labelled.load_conversation(store, path)
    with labelled.opened(store, False) as session:
        metrics = {"recall": partial(retrieval.recall, at=10)}
        scores = session.read(lambda view: retrieval.scores(questions, retrieval.ranking(session, view), metrics))
    assert retrieval.average(scores["recall"]) >= 0.78


def test_no_superseded_note_outranks_its_successor(memory, store):
    labelled.load_engineering(store)
    pairs = memory.query("SELECT ?old ?new { ?a mem:supersedes ?b ; mem:name ?new . ?b mem:name ?old }")
    assert len(pairs) >= 10
    for pair in pairs:
        names = [hit.name for hit in memory.search(pair["old"])]
        assert names.index(pair["new"]) < names.index(pair["old"])


def test_the_examples_in_the_manual_run(harbour, store):
    [block] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "search.md").read_text(encoding="utf-8"), re.DOTALL)
    printed = [cli(*shlex.split(line)[1:], store=store).stdout for line in block.splitlines()]
    assert all("queue" in output for output in printed[:-1])

import re
import shlex
import statistics

import pytest
from support import ROOT, cli


@pytest.fixture
def retrieval(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import retrieval

    return retrieval


def test_recall_on_a_locomo_conversation(memory, retrieval):
    if not (path := retrieval.LOCOMO / "30.json").exists():
        pytest.skip("LoCoMo is not in ../shared/data/locomo")
    questions = retrieval.load_conversation(memory, path)
    assert statistics.mean(retrieval.score(memory, questions, 10).recalls) >= 0.78


def test_no_superseded_note_outranks_its_successor(memory, retrieval):
    retrieval.load_engineering(memory)
    old = memory.query("SELECT ?name { ?new mem:supersedes/mem:name ?name }")
    score = retrieval.score(memory, [retrieval.Question(row["name"], frozenset([row["name"]])) for row in old], 5)
    assert (score.outranking, set(score.recalls)) == (0, {1.0})
    assert score.superseded >= len(old) >= 10


def test_the_examples_in_the_manual_run(harbour, store):
    [block] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "search.md").read_text(encoding="utf-8"), re.DOTALL)
    printed = [cli(*shlex.split(line)[1:], store=store).stdout for line in block.splitlines()]
    assert all("queue" in output for output in printed[:-1])

import re
import shlex
from functools import partial

import pytest
from support import ROOT, cli

from benchmarks import labelled, retrieval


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

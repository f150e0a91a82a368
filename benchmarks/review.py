"""How many planted contradictions and duplicates are in the first 50 lines of `memgraph review`.

    python -m benchmarks.review [--set tuning|held_out] [--fit]

Each set has 20 of each among 300 notes or more, of which 100 are pairs on one topic that are both right. All labels are
a model's. The baseline ranks every pair by the cosine of its embeddings, or without them by shared words (Jaccard).
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from pathlib import Path

from benchmarks.fit import Choice, Example, fit
from benchmarks.labelled import opened
from memgraph import Memory
from memgraph.features.review import same_fact
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.embeddings import vector_index_of
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import similarities_of
from memgraph.search.similarity import Similarities

SETS = Path(__file__).parent / "review_sets"
PLANTED = ("contradiction", "duplicate")
_LINES = 50
_CHOICES = {
    "keywords": Choice("evidence lead other_subject", 0.15),
    "embeddings": Choice("similarity lead other_subject", 0.15),
}
Labels = dict[frozenset[str], str]


def read_set(name: str) -> list[tuple[str, list[str]]]:
    """Each line's label and notes."""
    groups, label = [], ""
    for line in (SETS / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif not line.startswith("#"):
            groups.append((label, line.split(" | ")))
    return groups


@contextmanager
def planted(name: str) -> Iterator[tuple[Path, list[str], Labels]]:
    """A store, the ids of its notes, and the labels of the pairs."""
    groups = read_set(name)
    notes = [note for _, group in groups for note in group]
    random.Random(0).shuffle(notes)
    operations: list[dict[str, object]] = []
    for note in notes:
        title, _, text = note.rpartition(" :: ")
        added = {"title": title or text, "trigger": "analysis", "understanding": text, "why": "Noted"}
        linked = {"from": f"${len(operations)}.id", "to": "Product", "type": "partOf", "why": "Noted"}
        operations.append({"tool": "graph_add_concept", "params": added | {"skipDuplicateCheck": True}})
        operations.append({"tool": "graph_connect", "params": linked})
    with tempfile.TemporaryDirectory() as folder:
        with Memory(folder, options={"MEMGRAPH_EMBEDDINGS": "off"}, limits={"max_operations": 1_000}) as memory:
            memory.call("memory_store_resource", {"model": "Project", "properties": {"name": "Product"}})
            results = memory.batch(operations)["results"]
        ids = {note: result["id"] for note, result in zip(notes, results[::2], strict=True)}
        yield (
            Path(folder),
            list(ids.values()),
            {frozenset(map(ids.__getitem__, group)): label for label, group in groups},
        )


def _baseline(session: Session, ids: list[str]) -> list[frozenset[str]]:
    def rank(view: View) -> list[frozenset[str]]:
        alike = similarities_of(session, view, ids)

        def score(pair: tuple[str, str]) -> float:
            one, other = (alike.words[key].keys() for key in pair)
            return alike.between(*pair) if alike.vectors else len(one & other) / len(one | other)

        return [frozenset(pair) for pair in sorted(combinations(ids, 2), key=score, reverse=True)[:_LINES]]

    return session.read(rank)


def _found(pairs: list[frozenset[str]], labels: Labels) -> str:
    counts = Counter(labels.get(pair) for pair in pairs)
    each = " + ".join(str(counts[label]) for label in PLANTED)
    return f"{sum(counts[label] for label in PLANTED)} ({each}) in {len(pairs)} lines"


def _compared(session: Session, ids: list[str], view: View) -> Similarities:
    return same_fact.compare({note.id: note for note in view.get_all(ids)}, vector_index_of(session, view))


def fit_weights() -> None:
    models = {}
    with planted("tuning") as (store, ids, labels):
        for with_model in (False, True):
            with opened(store, with_model) as session:
                alike = session.read(partial(_compared, session, ids))
            examples = [
                Example(features, labels.get(frozenset(pair)) in PLANTED, is_answerable=True)
                for pair, features in same_fact.measured_pairs(alike).items()
            ]
            models[alike.method] = fit([examples], _CHOICES[alike.method])._asdict()
    same_fact.WEIGHTS.write_text(json.dumps(models, indent=2) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["tuning", "held_out"])
    parser.add_argument("--fit", action="store_true", help="first fit the weights again, on the tuning set")
    arguments = parser.parse_args()
    if arguments.fit:
        fit_weights()
    chosen = arguments.set
    print("Found of 40 (contradictions + duplicates)")
    for name in [chosen] if chosen else ["tuning", "held_out"]:
        with planted(name) as (store, ids, labels):
            for with_model in (False, True):
                with opened(store, with_model) as session:
                    result = runner.call(session, "memory_review", {"limit": _LINES})
                    baseline = _baseline(session, ids)
                kinds = {frozenset(node.id for node in item.nodes): item.kind for item in result["items"]}
                right = sum(labels.get(pair) == kind for pair, kind in kinds.items())
                print(
                    f"{name}, {len(ids)} notes, {result['method']}: review {_found(list(kinds), labels)}, "
                    f"{right} under the right kind; baseline {_found(baseline, labels)}"
                )


if __name__ == "__main__":
    main()

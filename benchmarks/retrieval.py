"""How often search finds the right note, beside plain BM25, cosine and their fusion; and how often the hook is right.

python -m benchmarks.retrieval [--sets FOLDER] [--locomo FOLDER] [--without RULE]... [--ablate]

Each figure is over all queries, then in brackets over the odd-numbered ones, on which benchmarks.fit fits nothing.
"""

import heapq
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click

from benchmarks.labelled import DATA, Loader, Question, json_sets, load_conversation, load_engineering, loaded, opened
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.embeddings import vector_index_of
from memgraph.runtime.session import Session
from memgraph.search.ranking import RULES, rank
from memgraph.storage.index.projection import main_text
from memgraph.text.tokens import STOP_WORDS, words

# From a query to the ids of the first ten notes.
Search = Callable[[str], list[str]]
# From the relevant ids and those found to a score, or None if the query does not count.
Metric = Callable[[frozenset[str], list[str]], float | None]


def hit(relevant: frozenset[str], found: list[str], at: int) -> float | None:
    return float(not relevant.isdisjoint(found[:at])) if relevant else None


def recall(relevant: frozenset[str], found: list[str], at: int) -> float | None:
    return len(relevant.intersection(found[:at])) / len(relevant) if relevant else None


HITS: dict[str, Metric] = {"hit@1": partial(hit, at=1), "hit@10": partial(hit, at=10)}
HOOK: dict[str, Metric] = {
    "right": partial(hit, at=2),
    "wrong": lambda relevant, given: float(bool(given) and relevant.isdisjoint(given)) if relevant else None,
    "noise": lambda relevant, given: None if relevant else float(bool(given)),
}


def baselines(session: Session, view: View) -> dict[str, Search]:
    """SQLite's own BM25 with its Porter stemmer; with a model, the cosine, and that plus 0.15 × BM25 over the best."""
    nodes = view.get_all(view.catalog.column("SELECT id FROM nodes"))
    table = sqlite3.connect(":memory:")
    table.execute("CREATE VIRTUAL TABLE notes USING fts5(id UNINDEXED, title, text, tokenize = porter)")
    table.executemany("INSERT INTO notes VALUES(?, ?, ?)", [(n.id, n.text("name"), main_text(n)) for n in nodes])

    def bm25(text: str) -> dict[str, float]:
        query = " OR ".join(f'"{word}"' for word in words(text) if word not in STOP_WORDS) or '""'
        return dict(table.execute("SELECT id, -bm25(notes) FROM notes WHERE notes MATCH ?", (query,)))

    def first_ten(scores: dict[str, float]) -> list[str]:
        return heapq.nlargest(10, scores, key=scores.__getitem__)

    if not (vectors := vector_index_of(session, view)):
        return {"plain BM25": lambda text: first_ten(bm25(text))}

    def fusion(text: str, weight: float) -> list[str]:
        by_words, query = bm25(text) if weight else {}, vectors.embed_query(text)
        best = max(by_words.values(), default=1.0)
        likely = {*vectors.nearest(query, 50), *heapq.nlargest(50, by_words, key=by_words.__getitem__)}
        cosines = vectors.cosines(query, likely)
        return first_ten({node: cosine + weight * by_words.get(node, 0.0) / best for node, cosine in cosines.items()})

    return {"cosine": partial(fusion, weight=0.0), "plain fusion": partial(fusion, weight=0.15)}


def ranking(session: Session, view: View, without: Collection[str] = ()) -> Search:
    vectors = vector_index_of(session, view)
    return lambda text: [found.node.id for found in rank(view, text, 10, vectors=vectors, without=without)]


def hook(session: Session) -> Search:
    return lambda text: [given["id"] for given in runner.call(session, "memory_prime", {"prompt": text})["memories"]]


def scores(questions: Sequence[Question], search: Search, metrics: dict[str, Metric]) -> dict[str, list[float | None]]:
    found = [search(question.text) for question in questions]
    return {
        name: [metric(question.relevant, ids) for question, ids in zip(questions, found, strict=True)]
        for name, metric in metrics.items()
    }


def average(values: Sequence[float | None]) -> float:
    return mean([value for value in values if value is not None] or [float("nan")])


class Run(NamedTuple):
    models: Sequence[bool]
    left_out: Sequence[tuple[str, ...]]
    with_baselines: bool
    with_hook: bool

    def report(self, title: str, loaders: list[Loader], metrics: dict[str, Metric]) -> None:
        rows: dict[str, dict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
        for load in loaders:
            with loaded(load) as (store, questions):
                for with_model in self.models:
                    with opened(store, with_model) as session:
                        for row, measured in self._measure(session, questions, metrics, with_model).items():
                            for name, values in measured.items():
                                rows[row][name] += values
        for row, measured in rows.items():
            figures = [f"{name} {average(all_):.3f} ({average(all_[1::2]):.3f})" for name, all_ in measured.items()]
            click.echo(f"{title:12} {row:42} {'  '.join(figures)}")

    def _measure(
        self, session: Session, questions: list[Question], metrics: dict[str, Metric], with_model: bool
    ) -> dict[str, dict[str, list[float | None]]]:
        how = "with embeddings" if with_model else "by keyword"

        def search(view: View) -> dict[str, dict[str, list[float | None]]]:
            searches = baselines(session, view) if self.with_baselines else {}
            for without in self.left_out:
                name = f"memgraph {how}" + (f", no {', '.join(without)}" if without else "")
                searches[name] = ranking(session, view, without)
            return {name: scores(questions, one, metrics) for name, one in searches.items()}

        rows = session.read(search)
        if self.with_hook and not all(question.relevant for question in questions):
            rows[f"hook {how}"] = scores(questions, hook(session), HOOK)
        return rows


@click.command(help=__doc__)
@click.option("--sets", type=Path, default=DATA / "retrieval", help="A folder of sets; see benchmarks/labelled.py.")
@click.option("--locomo", type=Path, default=DATA / "locomo", help="A folder with a JSON file for each conversation.")
@click.option("--only", multiple=True, metavar="NAME", help="Only the sets whose name starts so.")
@click.option("--field", default="text", show_default=True, help="The part of each query to search for.")
@click.option("--hook/--no-hook", "with_hook", default=True, help="Also the hook, on sets with unanswerable queries.")
@click.option("--model/--no-model", "with_model", default=True, help="Also measure with embeddings.")
@click.option("--baselines/--no-baselines", "with_baselines", default=True)
@click.option("--without", multiple=True, type=click.Choice(list(RULES)), help="Also measure without this rule.")
@click.option("--ablate", is_flag=True, help="Also measure without each rule in turn.")
def main(
    sets: Path,
    locomo: Path,
    only: tuple[str, ...],
    field: str,
    with_hook: bool,
    with_model: bool,
    with_baselines: bool,
    without: tuple[str, ...],
    ablate: bool,
) -> None:
    left_out = [(), *((rule,) for rule in (RULES if ablate else without))]
    run = Run([False, True] if with_model else [False], left_out, with_baselines, with_hook)
    everything: dict[str, tuple[list[Loader], dict[str, Metric]]]
    everything = {name: ([load], HITS) for name, load in json_sets(sets, field).items()}
    if not everything:
        click.echo(f"No sets are in {sets}. Name their folder with --sets.")
    everything["engineering"] = [load_engineering], {"recall@5": partial(recall, at=5)}
    if files := sorted(locomo.glob("*.json")):
        conversations: list[Loader] = [partial(load_conversation, path=path) for path in files]
        everything["locomo"] = conversations, {"recall@10": partial(recall, at=10)}
    else:
        click.echo(f"No conversations are in {locomo}. Name their folder with --locomo.")
    for name, (loaders, metrics) in everything.items():
        if name.startswith(only or ""):
            run.report(name, loaders, metrics)


if __name__ == "__main__":
    main()

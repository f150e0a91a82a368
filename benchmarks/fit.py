"""Fits the decision to speak, and writes memgraph/search/weights.json and rarity.json.

python -m benchmarks.fit [--sets FOLDER] [--locomo FOLDER]

It uses the even-numbered queries of each set that has unanswerable ones, and this repository's tuning sets.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks import dead_end_guard, injection
from benchmarks.labelled import DATA, Loader, Question, json_sets, loaded, opened, options
from memgraph import Memory
from memgraph.features.state.dead_ends import dead_ends_to_compare
from memgraph.features.state.retries import measure_retries
from memgraph.graph.view import View
from memgraph.runtime.embeddings import vector_index_of
from memgraph.runtime.session import Session
from memgraph.search import decision
from memgraph.search.keyword import TextIndex
from memgraph.search.relevance import measure_best, search_passages, ties_with
from memgraph.text.terms import written_in_english
from memgraph.text.tokens import stem, words

_COMMON, _RARE = 0.2, 0.0005


class Example(NamedTuple):
    features: decision.Features
    is_right: bool
    # Whether its query has a right answer at all.
    is_answerable: bool


class Choice(NamedTuple):
    """What a model goes by, and the probability at which it speaks."""

    features: str
    threshold: float
    threshold_by_size: float = 0.0
    # How much more it costs to speak where nothing is known.
    noise_weight: float = 1.0


_CHOICES = {
    "prompt": {
        "keywords": Choice("title_share evidence second_rarest missing lead_over_tenth size", 0.315, 0.02, 2.0),
        "embeddings": Choice(
            "cosine title_share rarest second_rarest missing lead lead_over_tenth size", 0.349, 0.042, 2.0
        ),
    },
    "retry": {
        "keywords": Choice("evidence title_share missing length phrases lead scope_share", 0.36),
        "embeddings": Choice("cosine token_cosine alignment phrases scope_share beyond_heading", 0.5),
    },
}
# A larger set counts no more than one of this size.
_QUERIES_PER_SET = 300
_RIDGE = 0.02


def english_texts(sets: Path, locomo: Path) -> Iterator[list[str]]:
    """One corpus at a time."""
    for path in sorted(sets.glob("*.json")):
        notes = [f"{note['title']} {note['text']}" for note in json.loads(path.read_bytes())["notes"]]
        yield [text for text in notes if written_in_english(text)]
    conversations = [json.loads(path.read_bytes()) for path in sorted(locomo.glob("*.json"))]
    sessions = [turns for one in conversations for key, turns in one.items() if re.fullmatch(r"session_\d+", key)]
    yield [turn["text"] for turns in sessions for turn in turns]


def rarities(corpora: list[list[str]]) -> dict[str, float]:
    """By the corpus in which a stem is second most common, so that no corpus's own subject counts as common."""
    shares: dict[str, list[float]] = defaultdict(list)
    for texts in corpora:
        held = Counter(term for text in texts for term in set(map(stem, words(text)[:60])))
        for term, count in held.items():
            shares[term].append(count / len(texts))
    usual = {term: sorted(found)[-2] for term, found in shares.items() if len(found) > 1}
    rarity = {term: math.log(min(share, _COMMON)) / math.log(_RARE) for term, share in usual.items()}
    return {term: round(value, 2) for term, value in sorted(rarity.items()) if value < 0.95}


def prompt_examples(session: Session, questions: list[Question], view: View) -> list[Example]:
    """Each query's best candidate. It is right too if one that ties with it is."""
    vectors, examples = vector_index_of(session, view), []
    for question in questions:
        for found in search_passages(TextIndex(view), question.text, vectors)[:1]:
            if (measured := measure_best(found)[:2]) and bool(found.vectors) == bool(vectors):
                _, best, features = measured[0]
                given = {node.id for node, candidate, _ in measured if ties_with(found, candidate, best)}
                examples.append(Example(features, bool(given & question.relevant), bool(question.relevant)))
    return examples


def retry_examples(session: Session, questions: list[Question], view: View) -> list[Example]:
    vectors = vector_index_of(session, view)
    return [
        Example(features, node.id in question.relevant, bool(question.relevant))
        for question in questions
        for node, candidate, features in measure_retries(view, question.text, dead_ends_to_compare(view, ""), vectors)
        if (candidate.cosine is not None) == bool(vectors)
    ]


def load_dead_ends(store: Path, cases: dead_end_guard.Cases, as_notes: bool) -> list[Question]:
    with Memory(store, options=options(False)) as memory:
        dead_end_guard.record_failures(memory, cases, as_notes)
    with opened(store, False) as session:
        known = session.read(lambda view: {one.id: one.text("description") for one in view.of_type("DeadEnd")})
    asked = [(retry, statement) for _, statement, _, retry in cases.attempts] + [(one, None) for one in cases.unrelated]
    return [
        Question(
            (text if " // " in text else f"{text} // It seems promising").replace(" // ", "\n"),
            frozenset(node for node, said in known.items() if statement and said.endswith(statement)),
        )
        for text, statement in asked
    ]


def fit(sets: list[list[Example]], choice: Choice) -> decision.Model:
    """A weighted logistic regression, by Newton's method."""
    names = choice.features.split()
    examples = [example for one in sets for example in one]
    inputs = np.array([[*(example.features[name] for name in names), 1.0] for example in examples])
    labels = np.array([example.is_right for example in examples])
    weights = np.array([min(_QUERIES_PER_SET / len(one), 1.0) for one in sets for _ in one])
    weights *= [1.0 if example.is_answerable else choice.noise_weight for example in examples]
    fitted = np.zeros(len(names) + 1)
    for _ in range(25):
        predicted = 1 / (1 + np.exp(-inputs @ fitted))
        gradient = inputs.T @ (weights * (predicted - labels)) + _RIDGE * fitted
        hessian = (inputs.T * (weights * predicted * (1 - predicted))) @ inputs + _RIDGE * np.eye(len(fitted))
        fitted -= np.linalg.solve(hessian, gradient)
    *by_feature, intercept = fitted.round(3).tolist()
    return decision.Model(
        dict(zip(names, by_feature, strict=True)), intercept, choice.threshold, choice.threshold_by_size
    )


def collect(
    loaders: list[Loader], examples_of: Callable[[Session, list[Question], View], list[Example]]
) -> dict[str, list[list[Example]]]:
    collected: dict[str, list[list[Example]]] = {"keywords": [], "embeddings": []}
    for load in loaders:
        with loaded(load) as (store, questions):
            if all(question.relevant for question in questions):
                continue
            used = questions[::2] if len(questions) > _QUERIES_PER_SET else questions
            for form, sets in collected.items():
                with opened(store, form == "embeddings") as session:
                    sets.append(session.read(partial(examples_of, session, used)))
    return collected


@click.command(help=__doc__)
@click.option("--sets", type=click.Path(exists=True, path_type=Path), default=DATA / "retrieval")
@click.option("--locomo", type=click.Path(exists=True, path_type=Path), default=DATA / "locomo")
def main(sets: Path, locomo: Path) -> None:
    decision.RARITY.write_text(json.dumps(rarities(list(english_texts(sets, locomo))), separators=(",", ":")) + "\n")
    prompts = list(json_sets(sets).values())
    prompts += [partial(injection.load, labelled_set=path.stem) for path in sorted(injection.SETS.glob("tuning*"))]
    retries: list[Loader] = []
    for path in sorted(dead_end_guard.SETS.glob("tuning*")):
        cases = dead_end_guard.read_cases(path.stem)
        forms = (cases, False), (cases, True), (dead_end_guard.with_long_rationales(cases), False)
        retries += [partial(load_dead_ends, cases=one, as_notes=as_notes) for one, as_notes in forms]
    examples = {"prompt": collect(prompts, prompt_examples), "retry": collect(retries, retry_examples)}
    models = {
        question: {form: fit(examples[question][form], choice)._asdict() for form, choice in forms.items()}
        for question, forms in _CHOICES.items()
    }
    decision.WEIGHTS.write_text(json.dumps(models, indent=2) + "\n")
    click.echo(json.dumps(models))


if __name__ == "__main__":
    main()

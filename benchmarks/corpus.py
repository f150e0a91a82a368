"""Seeded data of any size: each node has a name, 300 characters of text and two links."""

import itertools
import os
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from memgraph.graph.committing import declare_sets
from memgraph.storage.commit import Commit, Version
from memgraph.storage.file_log import FILES_PER_FOLDER
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term

WORK = Path(os.environ.get("MEMGRAPH_BENCH_DIR") or Path(__file__).parents[1] / ".tools" / "bench")
_TRIGGERS = ("analysis", "decision", "foundation", "hypothesis", "surprise", "question", "tension", "experiment")
_RELATIONS = ("refines", "learnedFrom")
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]
# Word frequencies follow Zipf's law, as in prose whose stop words are gone.
VOCABULARY = ["".join(word) for word in random.Random(1).sample(list(itertools.product(_SYLLABLES, repeat=3)), 20_000)]
_CUMULATIVE = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(VOCABULARY))))


class Item(NamedTuple):
    name: str
    trigger: str
    text: str
    links: list[tuple[str, int]]  # relation, and the number of an earlier item


def draw_words(dice: random.Random, amount: int) -> list[str]:
    return dice.choices(VOCABULARY, cum_weights=_CUMULATIVE, k=amount)


def item(number: int) -> Item:
    """The same for every size of store."""
    dice = random.Random(number)
    name, text = f"{' '.join(draw_words(dice, 3)).capitalize()} {number}", " ".join(draw_words(dice, 43))
    links = [(relation, dice.randrange(number)) for relation in _RELATIONS] if number else []
    return Item(name, _TRIGGERS[number % len(_TRIGGERS)], text, links)


def commits(nodes: int) -> Iterator[Commit]:
    """One commit per node, with the quads that graph_batch writes (tests/test_benchmarks.py compares them)."""
    for number in range(nodes):
        entry, commit_id, node_id = item(number), derived_id("commit", number), derived_id("node", number)
        time, agent = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=97 * number), f"agent-{number % 4}"
        parents = [derived_id("commit", number - 1)] if number else []
        commit = Commit.begin(commit_id, message=f"Noted finding {number}", agent=agent, time=time, parents=parents)
        node = Resource(node_id, "Decision" if entry.trigger == "decision" else "Insight")
        facts = {"name": entry.name, "trigger": entry.trigger, "understanding": entry.text, "why": "Seen in review"}
        origin = {"createdAt": time, "capturedBy": agent, "prov:wasGeneratedBy": ref(commit_id), "sys:reasoning": True}
        for name, value in (facts | origin).items():
            node.set(name, value)
        resources = [node]
        for relation, earlier in entry.links:
            target = derived_id("node", earlier)
            link = Resource(derived_id(node_id, relation, target, 0), "CrossLink")
            ends = {"linkSource": ref(node_id), "linkRelation": relation, "linkTarget": ref(target)}
            for name, value in {**ends, "linkCreatedAt": time, "linkValidFrom": time, "why": "Builds on it"}.items():
                link.set(name, value)
            link.others = [f"{ref(node_id)} {term(relation)} {ref(target)}"]
            resources.append(link)
        if not number:
            node.set("sys:foundsGraph", True)
            resources.append(Resource("project", "sys:Project"))
            resources[-1].set("sys:uuid", "00000000-0000-4000-8000-000000000000")
        for resource in resources:
            commit.add(Version(resource.id, commit_id, 1, (), resource.triples()))
        declare_sets(commit)
        yield commit


def write_store(store: Path, nodes: int) -> None:
    for number, commit in enumerate(commits(nodes)):
        folder = store / "default" / "commits" / f"{number // FILES_PER_FOLDER:04}"
        if number % FILES_PER_FOLDER == 0:
            folder.mkdir(parents=True, exist_ok=True)
        (folder / commit.file_name).write_bytes(commit.serialise())


def seeded_store(nodes: int) -> Path:
    """A store of that size under WORK, kept between runs. Its index is built by the first call to it."""
    store = WORK / f"store-{nodes}"
    if not (store / "seeded").exists():
        write_store(store, nodes)
        (store / "seeded").touch()
    return store

"""Graphs of a given shape, written as one commit file, which is far quicker than passing the gates node by node."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from memgraph.graph.committing import declare_sets
from memgraph.storage.commit import Commit, Version
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref, term

_START = datetime(2026, 1, 1, tzinfo=UTC)


def plant(store, nodes, links=()):
    """`nodes` maps a name to its text, or to (text, trigger). A link is (source, [relation,] target)."""
    commit_id, resources = derived_id("planted", *nodes), []
    commit = Commit.begin(commit_id, message="Planted", agent="test", time=_START, parents=[])
    for number, (name, about) in enumerate(nodes.items()):
        text, trigger = (about, "analysis") if isinstance(about, str) else about
        node = Resource(derived_id(name), "Decision" if trigger == "decision" else "Insight")
        facts = {"name": name, "trigger": trigger, "understanding": text or None, "why": "Planted"}
        for key, value in (facts | {"createdAt": _START + timedelta(seconds=number), "sys:reasoning": True}).items():
            node.set(key, value)
        resources.append(node)
    for source, *relation, target in dict.fromkeys(links):
        source, relation, target = derived_id(source), (*relation, "refines")[0], derived_id(target)
        link = Resource(derived_id(source, relation, target, 0), "CrossLink")
        for key, value in {"linkSource": ref(source), "linkRelation": relation, "linkTarget": ref(target)}.items():
            link.set(key, value)
        link.others = [f"{ref(source)} {term(relation)} {ref(target)}"]
        resources.append(link)
    for resource in resources:
        commit.add(Version(resource.id, commit_id, 1, (), resource.triples()))
    declare_sets(commit)
    folder = store / "default" / "commits" / "0000"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / commit.file_name).write_bytes(commit.serialise())
    return store


def nonsense(dice, amount):
    return ["".join(dice.choice("bdfgklmnprtvz") + dice.choice("aiou") for _ in range(4)) for _ in range(amount)]


def region(dice, size, shape, vocabulary=None, words=8):
    """Nodes that draw on one vocabulary, and links between them."""
    vocabulary = vocabulary or nonsense(dice, 30)
    names = nonsense(dice, size)
    links = {
        "none": list,
        "chain": lambda: list(itertools.pairwise(names)),
        "ring": lambda: list(itertools.pairwise([*names, names[0]])),
        "star": lambda: [(name, names[0]) for name in names[1:]],
        "pairs": lambda: list(zip(names[::2], names[1::2], strict=False)),
        "tree": lambda: [(name, dice.choice(names[:place])) for place, name in enumerate(names) if place],
        "web": lambda: [
            (name, dice.choice(names[:place])) for place, name in enumerate(names) if place for _ in range(2)
        ],
        "clique": lambda: list(itertools.combinations(names, 2)),
    }[shape]()
    return {name: " ".join(dice.sample(vocabulary, words)) for name in names}, links


def two_regions_and_a_bridge(seed, shape, kind, size=12, bystanders=2):
    """Returns nodes, links, and the names that a right answer must hold."""
    dice, nodes, links, ends = random.Random(seed), {}, [], []
    for _ in range(2 + bystanders):
        own, between = region(dice, size, shape)
        nodes |= own
        links += between
        ends.append(dice.choice(list(own)))
    one, other = ends[:2]
    if kind == "node":
        nodes["The bridge"] = " ".join(nonsense(dice, 6))
        return nodes, [*links, ("The bridge", one), ("The bridge", other)], {"The bridge"}
    if kind == "link":
        return nodes, [*links, (one, other)], {one, other}
    mechanism = " ".join(nonsense(dice, 4))
    return nodes | {end: f"{nodes[end]} {mechanism}" for end in (one, other)}, links, {one, other}

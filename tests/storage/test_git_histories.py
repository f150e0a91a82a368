"""Three clones do random work and random git, and each must agree with a simple model after every step.

The model knows only what each acknowledged write said, and which writes its clone held at that time.
"""

import os
import random
import re
import subprocess
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import pytest
from random_work import exported, index_contents, rebuilt
from support import commit_files, concept, connect, git, link, step, store_resource

from memgraph import InvalidInput, Memory, NotFound, Refused
from memgraph.features.maintenance.erasing import erase
from memgraph.graph import conflicts, validity
from memgraph.storage.merge import conflicts_of

SEEDS = range(int(os.environ.get("SEEDS") or (200 if os.environ.get("FULL_SIZE") else 4)))
TOKEN = re.compile(r"tok\d+")


class Write(NamedTuple):
    commit: str
    saw: set
    values: dict  # by graph and property
    origins: dict  # by graph: the commits that made the resource it wrote
    ends: tuple = ()


class Model:
    def __init__(self):
        self.writes = []
        self.erasures = {}  # by tombstone: graphs with origins
        self.successions = {}  # by commit: old, new, and the commits it saw

    def in_force(self, held):
        """Each present write, with those of its graphs that are not erased."""
        erased = set().union(*(lineages for tombstone, lineages in self.erasures.items() if tombstone in held))
        found = []
        for write in (write for write in self.writes if write.commit in held):
            graphs = {g for g, origins in write.origins.items() if erased.isdisjoint((g, o) for o in origins)}
            found.append((write, graphs))
        gone = {graph for graph, _ in erased} - {graph for _, graphs in found for graph in graphs}
        return [(write, graphs) for write, graphs in found if gone.isdisjoint(write.ends)]

    def standing(self, held):
        """By graph and property, the values that nobody who saw them has written over."""
        writers = defaultdict(list)
        for write, graphs in self.in_force(held):
            for key in (key for key in write.values if key[0] in graphs):
                writers[key].append(write)
        return {
            key: {write.values[key] for write in writes if not any(write.commit in other.saw for other in writes)}
            for key, writes in writers.items()
        }

    def has_gap(self, held, graphs):
        """Whether a present write of these graphs built on one that is missing or erased."""
        about = [write for write in self.writes if graphs & write.origins.keys()]
        present = [write for write, kept in self.in_force(held) if graphs & kept]
        absent = {write.commit for write in about} - {write.commit for write in present}
        return any(write.saw & absent for write in present)

    def origins(self, held, graph):
        return set().union(*(write.origins[graph] for write, graphs in self.in_force(held) if graph in graphs))


class Clone:
    def __init__(self, folder, model, dice, tokens):
        self.folder, self.model, self.dice, self.tokens = folder, model, dice, tokens
        self.memory = Memory(folder / ".memgraph")

    def held(self):
        return {path.stem.rpartition("-")[2] for path in commit_files(self.folder / ".memgraph")}

    def read(self, work):
        return self.memory._session.read(work)

    def token(self):
        return f"tok{next(self.tokens)}"

    def note(self, result, values, ends=()):
        if result.commit:
            commit, held = result.commit["id"], self.held()
            origins = {graph: self.model.origins(held, graph) or {commit} for graph, _ in values}
            self.model.writes.append(Write(commit, held - {commit}, values, origins, ends))

    def pick(self, model):
        nodes = self.read(lambda view: view.nodes("WHERE model = ? AND NOT forgotten ORDER BY name, created", model))
        if not nodes:
            raise NotFound(model)
        return self.dice.choice(nodes)

    def set_property(self):
        name, key, value = self.dice.choice(["Ada", "Bo"]), self.dice.choice(["role", "team"]), self.token()
        result = store_resource(self.memory, "Person", name, **{key: value})
        self.note(result, {(result.id, key): value})

    def remove_property(self):
        person, key = self.pick("Person"), self.dice.choice(["role", "team"])
        self.note(store_resource(self.memory, "Person", person.name, **{key: None}), {(person.id, key): None})

    def forget(self):
        person = self.pick("Person")
        result = self.memory.call("memory_forget", {"name": person.id, "reason": "Left"})
        self.note(result, {(person.id, "invalidated"): True})

    def settle(self):
        person, key = self.pick("Person"), self.dice.choice(["role", "team"])
        keep = self.dice.choice(["current", "other"])
        result = self.memory.call("memory_settle_conflict", {"node": person.id, "keep": keep, "property": key})
        self.note(result, {(person.id, key): self.read(lambda view: view.get(person.id).value(key))})

    def toggle_link(self):
        person = self.pick("Person")
        owned = lambda view: view.links(source=person.id, relation="owns")  # noqa: E731
        if links := self.read(owned):
            ends = {"source_name": person.id, "relation": "owns", "target_name": "Northwind"}
            result = self.memory.call("memory_unlink", ends)
            self.note(result, {(made.id, "open"): False for made in links}, (person.id,))
        else:
            result = link(self.memory, person.id, "owns", "Northwind")
            self.note(result, {(made.id, "open"): True for made in self.read(owned)}, (person.id,))

    def supersede(self):
        old, name = self.pick("Insight"), self.token()
        arguments = step("graph_supersede", old=old.id, new_name=name, new_understanding=name, why="Wrong")
        commit = self.memory.batch([arguments], "Supersede").commit["id"]
        self.model.successions[commit] = old.id, self.memory.recall(name).id, self.held()

    def erase(self):
        person, before = self.pick("Person"), self.held()
        present = [write for write in self.model.writes if write.commit in before]
        lineages = {
            (graph, origin)
            for write in present
            for graph, origins in write.origins.items()
            if person.id in (graph, *write.ends)
            for origin in origins
        }
        erase(self.memory._session, person.id, confirmed=True)
        [tombstone] = self.held() - before
        self.model.erasures[tombstone] = lineages

    def edit_document(self, tool, **arguments):
        """The model is told the new text of each passage whose text changed."""

        def texts(view):
            passages = view.of_type("Document")
            return {p.id: () if p.flag("invalidated") else tuple(TOKEN.findall(p.text("content"))) for p in passages}

        before = self.read(texts)
        result = self.memory.batch([step(tool, **arguments)], tool)
        self.note(result, {(g, "text"): text for g, text in self.read(texts).items() if text != before.get(g, ())})

    def passage(self):
        passages = self.memory.call("doc_read", {"nodeId": "Manual"}).passages
        return self.dice.choice(passages[1:] or passages).id

    def add_passage(self):
        parent = self.dice.choice([self.passage(), "Manual"])
        text = f"{self.token()}\n{self.token()}"
        self.edit_document("doc_create", title=f"Part {next(self.tokens)}", content=text, parentId=parent)

    def revise_passage(self):
        self.edit_document("doc_revise", nodeId=self.passage(), content=f"{self.token()}\n{self.token()}", why="Why")

    def merge_passages(self):
        self.edit_document("doc_merge", nodeIds=[self.passage(), self.passage()])

    def split_passage(self):
        keep = self.dice.random() < 0.5
        self.edit_document("doc_split", nodeId=self.passage(), mode="lines", lineNumbers=[2], keepParent=keep)

    def work(self):
        weights = {
            self.set_property: 8, self.remove_property: 4, self.forget: 1, self.settle: 2, self.toggle_link: 4,
            self.supersede: 1, self.erase: 1, self.add_passage: 2, self.revise_passage: 2, self.merge_passages: 1,
            self.split_passage: 1,
        }  # fmt: skip
        with suppress(InvalidInput, NotFound, Refused):
            self.dice.choices(list(weights), weights.values())[0]()
        self.commit()

    def commit(self):
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "Work")

    def tries(self, *arguments):
        command = ["git", "-c", "core.editor=true", "-c", "merge.renames=false", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True).returncode == 0

    def take_either_side(self):
        """Only a file that an erasure rewrote can be in dispute."""
        for path in git(self.folder, "diff", "--name-only", "--diff-filter=U").split():
            assert self.model.erasures, path
            sides = self.dice.sample(["--ours", "--theirs"], 2)
            assert self.tries("checkout", sides[0], path) or self.tries("checkout", sides[1], path)
        git(self.folder, "add", "-A")

    def recent_commit(self, branch):
        commits = git(self.folder, "rev-list", "--no-merges", "-8", branch, "^start").split()
        return self.dice.choice(commits) if commits else None

    def use_git(self, other):
        git(self.folder, "fetch", "-q", other.folder, "main")
        move = self.dice.choice(["merge", "merge", "squash", "rebase", "cherry-pick", "cherry-pick", "revert"])
        if move == "rebase":
            done = self.tries("rebase", "FETCH_HEAD")
            while not done:
                self.take_either_side()
                done = self.tries("rebase", "--continue")
        elif move in ("merge", "squash"):
            self.tries("merge", "--squash" if move == "squash" else "--no-commit", "FETCH_HEAD")
        elif chosen := self.recent_commit("HEAD" if move == "revert" else "FETCH_HEAD"):
            # To revert an erasure is to ask for the text back.
            erases = "erasures/" in git(self.folder, "show", "--name-only", chosen)
            if move == "cherry-pick" or not erases:
                self.tries(move, "--no-commit", chosen)
        self.take_either_side()
        self.commit()

    def check(self):
        held = self.held()
        standing = self.model.standing(held)
        self.read(lambda view: self.check_facts(view, held, standing))
        self.read(lambda view: self.check_successions(view, held))
        self.check_document(held, {graph: texts for (graph, key), texts in standing.items() if key == "text"})

    def check_facts(self, view, held, standing):
        alive = {graph for graph, _ in standing}
        for graph, key in {key for write in self.model.writes for key in write.values if key[1] != "text"}:
            resource = view.get(graph)
            assert bool(resource) == (graph in alive), (graph, key)
            if not resource:
                continue
            disputed = {entry["property"] for entry in conflicts_of(resource)}
            value = not resource.has("linkInvalidatedAt") if key == "open" else resource.value(key)
            is_marked = ("linkInvalidatedAt" if key == "open" else key) in disputed
            expected = standing.get((graph, key), {None})
            if len(expected) > 1:
                assert is_marked and value in expected, (graph, key, value, expected)
            elif self.model.has_gap(held, {graph}):
                # Without the commit that made it, a node comes whole with a later change, and is marked if it shows.
                is_hidden_orphan = resource.flag("invalidated") and not self.model.origins(held, graph) & held
                is_marked = is_marked or "existence" in disputed
                assert {value} == expected or is_marked or is_hidden_orphan, (graph, key, value, expected)
            else:
                assert {value} == expected and (key == "invalidated" or not is_marked), (graph, key, value, expected)
            if resource.flag("invalidated") and key != "invalidated":
                writes = [write for write, graphs in self.model.in_force(held) if graph in graphs]
                known = set().union(*(write.saw for write in writes if (graph, "invalidated") in write.values))
                seen = {write.values.get((graph, key)) for write in self.model.writes if write.commit in known}
                assert "invalidated" in disputed or not value or value in seen or not known, (graph, key)

    def check_successions(self, view, held):
        present = {commit: entry for commit, entry in self.model.successions.items() if commit in held}
        replaced = Counter(old for old, _, _ in present.values())
        for old, new, _ in present.values():
            assert validity.is_current(view.catalog, new) == (new not in replaced)
            assert not validity.is_current(view.catalog, old)
            rivals = [other for earlier, other, _ in present.values() if earlier == old and other not in replaced]
            if new in rivals and len(rivals) > 1:
                assert "CONFLICT" in view.label(view.node(new))

    def check_document(self, held, standing):
        flat = self.memory.call("doc_flatten", {"rootId": "Manual"})
        if any("Merge conflict" in notice for notice in flat.notices):
            return
        shown = Counter(TOKEN.findall(flat.content))
        expected = Counter(token for texts in standing.values() for text in texts for token in text)
        assert shown.keys() <= expected.keys()
        passages = {graph for write in self.model.writes for graph, key in write.values if key == "text"}
        if not self.model.has_gap(held, passages):
            assert shown == Counter(expected.keys())


@pytest.mark.parametrize("seed", SEEDS)
def test_every_write_is_in_effect_overridden_or_in_conflict(tmp_path, monkeypatch, seed):
    ids = random.Random(f"ids {seed}")  # they decide which side of a conflict is shown
    for module in ("transaction", "nodes"):
        monkeypatch.setattr(f"memgraph.graph.{module}.random_id", lambda: ids.randbytes(10).hex())
    model, dice, tokens = Model(), random.Random(seed), count()
    git(tmp_path, "init", "-qb", "main", "a")
    first = Clone(tmp_path / "a", model, dice, tokens)
    store_resource(first.memory, "Company", "Northwind")
    first.memory.batch([concept("Poll the queue"), connect("$0.id", "Northwind")], "Begin")
    first.edit_document("doc_create", title="Manual", content="", isDocRoot=True)
    for _ in range(3):
        first.add_passage()
    first.set_property()
    first.commit()
    git(first.folder, "tag", "start")
    for name in "bc":
        git(tmp_path, "clone", "-q", "a", name)
    clones = [first, *(Clone(tmp_path / name, model, dice, tokens) for name in "bc")]

    for _ in range(25):
        clone, other = dice.sample(clones, 2)
        for _ in range(dice.randrange(4)):
            clone.work()
        clone.use_git(other)
        clone.check()
    for clone, other in ((0, 1), (0, 2), (1, 0), (2, 0)):
        clones[clone].tries("pull", "--no-rebase", "--no-commit", clones[other].folder, "main")
        clones[clone].take_either_side()
        clones[clone].commit()
        clones[clone].check()
    assert len({exported(clone.memory) for clone in clones}) == 1
    assert index_contents(clones[1].memory) == index_contents(rebuilt(clones[1].memory))
    first.read(lambda view: [conflicts.explain(view, disputed) for disputed in conflicts.conflicted(view)])
    for clone in clones:
        clone.memory.close()

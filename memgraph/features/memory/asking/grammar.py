"""From a reading of a question to a tree: a thing asked for, and the links it must have to other things."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memgraph.features.memory.asking.phrases import Item
from memgraph.graph.schema import Definition
from memgraph.graph.view import Node

_MOST_PARSES, _MOST_STEPS = 200, 20_000


class Clause(NamedTuple):
    relation: Definition | None  # None is any link, in either direction
    outgoing: bool
    other: "Thing"
    negated: bool = False


class Thing(NamedTuple):
    """One of `nodes`, or else anything of the model or trigger."""

    model: str = ""
    trigger: str = ""
    nodes: tuple[Node, ...] = ()
    unresolved: bool = False
    status: str = ""
    likely: tuple[str, ...] = ()  # the models that "who" suggests; they choose between parses and filter nothing
    clauses: tuple[Clause, ...] = ()

    @property
    def models(self) -> set[str]:
        return {node.model for node in self.nodes} or ({self.model} if self.model else set(self.likely))


class Question(NamedTuple):
    form: str  # list, count or whether
    thing: Thing
    cost: float


class Parser:
    """Tries every attachment of clauses. Each method yields what it read, where it ended, and a cost."""

    def __init__(self, items: list[Item]) -> None:
        self.items, self._steps = items, 0

    def _role(self, place: int) -> str:
        return self.items[place].role if place < len(self.items) else ""

    def _skip(self, place: int, *roles: str) -> int:
        while self._role(place) in roles:
            place += 1
        return place

    def questions(self) -> Iterator[Question]:
        first = self._role(0)
        start = self._skip(0, "count", "auxiliary", "what")
        form = {"count": "count", "auxiliary": "whether"}.get(first, "list")
        heads = list(self._heads(start))
        if first == "what":  # "what affects Harbour", as against "what decisions ..."
            heads.append((Thing(), self._skip(0, "what"), 0.05))
        for head, place, head_cost in heads:
            for clauses, end, cost in islice(self._clauses(head, place, nested=False), _MOST_PARSES):
                thing = head._replace(clauses=(*head.clauses, *clauses))
                says_something = thing.clauses or (not head.nodes and (head.model or head.trigger))
                if self._skip(end, "auxiliary") == len(self.items) and says_something:
                    if not head.nodes or form == "whether":
                        yield Question(form, thing, head_cost + cost + sum(item.cost for item in self.items))
                    elif first != "what" and (inner := _turned_inside_out(thing)):  # "Ada works on what?"
                        yield Question(form, inner, 1 + cost + sum(item.cost for item in self.items))

    def _heads(self, place: int) -> Iterator[tuple[Thing, int, float]]:
        role = self._role(place)
        if role == "who":
            yield Thing(likely=("Person", "Company")), place + 1, 0
        elif role in ("thing", "where") or (role == "what" and self._role(place + 1) != "kind"):
            yield Thing(), place + 1, 0
        elif role == "what":
            yield from self._heads(place + 1)
        elif role in ("open", "status"):
            for thing, end, cost in self._heads(place + 1):
                yield from ((described, end, cost) for described in _described(thing, self.items[place]))
        elif role == "owner":  # "Ada's tasks"
            owned = Clause(None, True, Thing(nodes=self.items[place].nodes))
            for thing, end, cost in self._heads(place + 1):
                if thing.model or thing.trigger:
                    yield thing._replace(clauses=(*thing.clauses, owned)), end, cost
        elif role == "kind":
            kind = self.items[place]
            thing = Thing(kind.model, kind.trigger)
            if self._role(place + 1) == "name" and (nodes := _of_kind(self.items[place + 1], kind)):
                yield Thing(nodes=nodes), place + 2, 0  # "the project Harbour"
            if self._role(later := self._skip(place + 1, "that", "auxiliary")) in ("open", "status"):
                yield from ((described, later + 1, 0) for described in _described(thing, self.items[later]))
            yield thing, place + 1, 0
        elif role == "name":
            name, end = self.items[place], place + 1
            if self._role(end) == "kind" and (nodes := _of_kind(name, self.items[end])):
                yield Thing(nodes=nodes), end + 1, 0  # "the Harbour project"
            nodes = name.nodes
            if self._role(last := self._skip(end, "name")) == "or":  # "Redis, Postgres or Kafka"
                nodes, end = tuple(node for item in self.items[place:last] for node in item.nodes), last
            while self._role(end) == "or" and self._role(end + 1) == "name":
                nodes, end = nodes + self.items[end + 1].nodes, end + 2
            yield Thing(nodes=nodes), end, 0

    def _things(self, place: int) -> Iterator[tuple[Thing, int, float]]:
        for head, after, head_cost in self._heads(place):
            if head.nodes:
                yield head, after, head_cost
            else:
                for clauses, end, cost in self._clauses(head, after, nested=True):
                    yield head._replace(clauses=(*head.clauses, *clauses)), end, head_cost + cost

    def _clauses(
        self, head: Thing, place: int, *, nested: bool, first: bool = True
    ) -> Iterator[tuple[tuple[Clause, ...], int, float]]:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return
        start = self._skip(place, "and", "that", "what", "who", "auxiliary", "not")
        opening = {item.role for item in self.items[place:start]}
        relative = bool(opening & {"that", "what", "who"})
        for clauses, after, cost in self._clause(head, start, negated="not" in opening):
            finite = (
                self._role(start) == "verb"
                and bool(self.items[start].relation or "auxiliary" in opening)
                and (
                    "auxiliary" in opening
                    or not self.items[start].text.split()[0].endswith(("ing", "ed", "made", "about"))
                )
            )
            # "that" speaks of the thing just named; a verb without it speaks of the thing asked for.
            if "and" not in opening and ((relative and not first) or (nested and finite and not relative)):
                cost += 1
            for rest, end, more in self._clauses(head, after, nested=nested, first=False):
                yield (*clauses, *rest), end, cost + more
        yield (), place, 0

    def _clause(self, head: Thing, place: int, *, negated: bool) -> Iterator[tuple[tuple[Clause, ...], int, float]]:
        if self._role(place) in ("verb", "without"):  # "... uses Redis"
            start = self._skip(place + 1, "not")  # "... uses no database"
            negated = negated != (start > place + 1 or self._role(place) == "without")
            for other, end, cost in self._things(start):
                others = [other]
                if other.nodes and self._role(last := self._skip(end, "name")) == "and":  # "Redis, Postgres and ..."
                    others, end = [other, *(Thing(nodes=item.nodes) for item in self.items[end:last])], last
                while True:
                    clauses = tuple(_clause(self.items[place], each, True, negated) for each in others)
                    yield clauses, end, cost + sum(_misfit(head, clause) for clause in clauses)
                    if not (self._role(end) == "and" and self._role(end + 1) == "name"):
                        break
                    others.append(Thing(nodes=self.items[end + 1].nodes))
                    end += 2
        else:  # "... Ada works on"
            for other, after, cost in self._things(place):
                if self._role(verb := self._skip(after, "auxiliary", "not")) == "verb":
                    denied = negated or any(item.role == "not" for item in self.items[after:verb])
                    clause = _clause(self.items[verb], other, False, denied)
                    yield (clause,), verb + 1, cost + _misfit(head, clause)


def _clause(verb: Item, other: Thing, head_is_subject: bool, negated: bool) -> Clause:
    return Clause(verb.relation, head_is_subject != verb.reverse, other, negated)


def _described(thing: Thing, word: Item) -> Iterator[Thing]:
    """The thing as "open" or with a status, if it can be that."""
    if word.role == "open" and (thing.trigger in ("question", "tension") or thing.model == "Task"):
        yield thing._replace(unresolved=True)
    elif word.role == "status" and thing.model:
        yield thing._replace(status=word.text)


def _of_kind(name: Item, kind: Item) -> tuple[Node, ...]:
    return tuple(node for node in name.nodes if node.model == kind.model or node.trigger == (kind.trigger or None))


def _misfit(head: Thing, clause: Clause) -> float:
    """How many ends fall outside the relation's usual models."""
    if not clause.relation:
        return 0
    ends = (head, clause.other) if clause.outgoing else (clause.other, head)
    usual = (clause.relation.models(annotation) for annotation in ("domainIncludes", "rangeIncludes"))
    return sum(
        bool(models and end.models and end.models.isdisjoint(models)) for end, models in zip(ends, usual, strict=True)
    )


def _turned_inside_out(thing: Thing) -> Thing | None:
    if len(thing.clauses) != 1 or (clause := thing.clauses[0]).other.nodes:
        return None
    back = clause._replace(outgoing=not clause.outgoing, other=thing._replace(clauses=()))
    return clause.other._replace(clauses=(*clause.other.clauses, back))


def best_question(readings: list[list[Item]]) -> Question | None:
    return min((found for items in readings for found in Parser(items).questions()), key=lambda q: q.cost, default=None)

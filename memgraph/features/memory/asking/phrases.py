"""The ways to read a question as a row of known things: kinds, names, verbs and small words."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from memgraph.features.memory import queries
from memgraph.graph.queries import nodes_called
from memgraph.graph.schema import RESERVED_TRIGGER, Definition
from memgraph.graph.view import Node, View
from memgraph.text.tokens import fold, stem, words
from memgraph.text.wording import spaced

MOST_WORDS = 40
_MOST_READINGS, _LONGEST_NAME = 64, 24
_PUNCTUATION = "?!.,;:\"'`“”‘’()¿？。"
_AUXILIARIES = frozenset("is are was were be been do does did has have had".split())
_PRESENT = frozenset("current currently now still".split())
_FILLERS = _PRESENT | frozenset(
    "the a an all any some every both either also me us we there please of known our else anywhere".split()
)
_PREPOSITIONS = frozenset("on to by for from at in of with".split())
_ROLES = {
    **dict.fromkeys(("what", "which", "list", "show", "find", "name", "give", "tell"), "what"),
    **dict.fromkeys(("who", "whom"), "who"),
    **dict.fromkeys(("anything", "something", "everything", "things", "nodes"), "thing"),
    **dict.fromkeys(("anyone", "someone", "anybody", "somebody"), "thing"),
    **dict.fromkeys(("open", "unresolved", "unanswered"), "open"),
    **dict.fromkeys(("not", "never", "no", "neither"), "not"),
    **dict.fromkeys(_AUXILIARIES, "auxiliary"),
    **{word: word for word in ("that", "where", "and", "or")},
    "but": "and",
    "nor": "or",
    "count": "count",
}
# These say that two things are linked, and not how. A relation's own verb is preferred if it fits.
_ANY_LINK = {
    **dict.fromkeys("about for on in of with at from has have regarding involving involve".split(), 0.7),
    **dict.fromkeys(("made about", "made for", "made on"), 0.7),
    **dict.fromkeys(("related to", "connected to", "linked to", "associated with"), -0.1),
}
_MORE_VERBS = {"owns": ("owner of", "maintainer of"), "worksOn": ("member of",), "uses": ("user of",)}
_MORE_KINDS = {"Technology": ("tech",), "Company": ("organisation", "organization")}
_STATUSES = frozenset("active inactive planned blocked paused done completed finished cancelled archived".split())
# Their names may be given in part, as "Ada" for Ada Lovelace.
_POSSESSIVE = re.compile(r"(?i)['’]s$|(?<=s)['’]$")
_PLURALS = {"people": "person", "persons": "person", "analyses": "analysis", "hypotheses": "hypothesis"}
_IRREGULAR = {"known": "know", "knew": "know", "ran": "run", "running": "run", "wrote": "written", "make": "made"}


class Item(NamedTuple):
    role: str  # kind, name, owner, verb, without, status, or one of _ROLES
    text: str
    model: str = ""
    trigger: str = ""
    nodes: tuple[Node, ...] = ()
    relation: Definition | None = None  # a verb without one means any link
    reverse: bool = False
    cost: float = 0.0  # how much of a stretch this reading of the words is


def _stems(text: str) -> tuple[str, ...]:
    return tuple(stem(_IRREGULAR.get(word) or _PLURALS.get(word) or word) for word in text.split())


def _as_words(name: str) -> str:
    return spaced(name).lower()


class Reader:
    def __init__(self, view: View, question: str) -> None:
        self.view = view
        question = re.sub(r"(?i)\b(do|does|did|is|are|was|were|has|have)n['’]t\b", r"\1 not", question)
        question = re.sub(r"(?i)\b(who|what|that)['’]s\b", r"\1 is", question)
        question = re.sub(r"(?i)^\s*(can|could|would) you\b", "", question)
        self.raw = [word for word in question.split() if word.strip(_PUNCTUATION)]
        self.words = [fold(word.strip(_PUNCTUATION)) for word in self.raw]
        self.phrases: dict[tuple[str, ...], list[Item]] = {}
        # Words that were taken for part of a name.
        self.guesses: dict[str, Node] = {}
        self._learn_kinds()
        self._learn_verbs()
        self._options = cache(self._items_at)

    def _learn(self, phrase: str, item: Item) -> None:
        known = self.phrases.setdefault(_stems(phrase), [])
        if not any(other._replace(cost=0) == item._replace(cost=0) for other in known):
            known.append(item)

    def _learn_kinds(self) -> None:
        self._learn("how many", Item("count", ""))
        for model in self.view.schema.models.values():
            for phrase in (_as_words(model.name), *_MORE_KINDS.get(model.name, ())):
                self._learn(phrase, Item("kind", "", model=model.name))
        for trigger in self.view.schema.triggers.keys() - {RESERVED_TRIGGER}:
            if not self.view.schema.model(trigger):
                self._learn(trigger, Item("kind", "", trigger=trigger))

    def _learn_verbs(self) -> None:
        # "In which ...", "to whom ..." and "where ..." leave the verb without its preposition.
        fronted = {self.words[0]} & _PREPOSITIONS if self.words else set()
        fronted |= {"at", "in"} if "where" in self.words else set()
        derived: list[tuple[str, Item]] = []
        for relation in self.view.schema.relations.values():
            verb = Item("verb", "", relation=relation)
            for form in (*relation.verb_forms, _as_words(relation.name)):
                parts = fold(form).split()
                parts = parts[len(parts) > 1 and parts[0] in ("is", "are") :]
                self._learn(" ".join(parts), verb)
                if len(parts) > 1 and parts[-1] == "by":
                    derived.append((" ".join(parts[:-1]), verb._replace(reverse=True, cost=0.2)))
                else:
                    derived.append((" ".join([*parts, "by"]), verb._replace(reverse=True, cost=0.1)))
                if len(parts) > 1 and parts[-1] in fronted:
                    derived.append((" ".join(parts[:-1]), verb._replace(cost=0.1)))
            derived += [(phrase, verb) for phrase in _MORE_VERBS.get(relation.name, ())]
            if relation.name == "uses":
                derived.append(("used in", verb._replace(reverse=True, cost=0.1)))
        derived += [(phrase, Item("verb", "", cost=cost)) for phrase, cost in _ANY_LINK.items()]
        derived.append(("without", Item("without", "")))
        for phrase, verb in derived:
            self._learn(phrase, verb)

    def _items_at(self, start: int) -> list[tuple[int, Item | None]]:
        """Each thing that the words from here could be, with where it ends. None is a word that adds nothing."""
        found: list[tuple[int, Item | None]] = []
        word = self.words[start]
        if word in _ROLES:
            found.append((start + 1, Item(_ROLES[word], word)))
        elif word in _FILLERS or (not start and word in _PREPOSITIONS):
            found.append((start + 1, None))
        elif word in _STATUSES:
            found.append((start + 1, Item("status", word)))
        for end in range(min(len(self.words), start + _LONGEST_NAME), start, -1):
            text = " ".join(self.words[start:end])
            found += [(end, item._replace(text=text)) for item in self.phrases.get(_stems(text), ())]
            if nodes := self._named(" ".join(self.raw[start:end]), text):
                found.append((end, Item("name", text, nodes=nodes, cost=0.3 if end - start > 1 else 0.5)))
            elif (owner := _POSSESSIVE.sub("", text)) != text and (nodes := self._named(owner, owner)):
                found.append((end, Item("owner", text, nodes=nodes, cost=0.5)))
        if not found and (nodes := self._named_in_part(short := _POSSESSIVE.sub("", word))):
            found.append((start + 1, Item("name" if short == word else "owner", word, nodes=nodes, cost=1)))
            self.guesses[short] = nodes[0]
        return found

    def _named_in_part(self, word: str) -> tuple[Node, ...]:
        """The one node whose name starts or ends with the word."""
        if len(word) < 2 or not (parts := words(word)):
            return ()
        holders = queries.things_named_with(self.view, parts, 20)
        fitting = [node for node in holders if word in (fold(node.name).split()[0], fold(node.name).split()[-1])]
        return tuple(fitting) if len(fitting) == 1 else ()

    def _named(self, raw: str, bare: str) -> tuple[Node, ...]:
        for spelling in dict.fromkeys(
            [raw, raw.rstrip("?"), raw.strip("?!,;:\"'`“”‘’"), raw.strip(_PUNCTUATION), bare]
        ):
            if nodes := [node for node in nodes_called(self.view, spelling) if not node.forgotten]:
                return tuple(nodes[:20])
        return ()

    def readings(self) -> list[list[Item]]:
        """Only those that account for every word: a word left out could have been a condition."""
        dead_ends: set[int] = set()

        def read(start: int) -> Iterator[list[Item]]:
            if start == len(self.words):
                yield []
            elif start not in dead_ends:
                dead_ends.add(start)
                for end, item in self._options(start):
                    for rest in read(end):
                        dead_ends.discard(start)
                        yield [item, *rest] if item else rest

        return list(islice(read(0), _MOST_READINGS))

    def asks_for_the_present(self, readings: list[list[Item]]) -> bool:
        """Whether it says "current" or the like, other than within a name or a verb."""
        taken = {word for items in readings for item in items for word in item.text.split()}
        return bool(_PRESENT.intersection(self.words) - taken)

    def unknown_words(self) -> list[str]:
        starts = range(len(self.words))
        covered = {place for start in starts for end, _ in self._options(start) for place in range(start, end)}
        return [self.raw[place].strip(_PUNCTUATION) for place in starts if place not in covered]

"""Writes a question's tree as SPARQL. Only ids and schema terms go into it, never the asker's words."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from memgraph.features.memory.asking.grammar import Clause, Thing, best_question
from memgraph.features.memory.asking.phrases import MOST_WORDS, Reader
from memgraph.graph.validity import FINISHED
from memgraph.graph.view import View
from memgraph.storage.terms import quote, ref
from memgraph.text.wording import clip, first_few

ANSWER = "answer"


class Plan(NamedTuple):
    form: str  # list, count or whether
    sparql: str
    reading: str
    guesses: list[str]  # the names that were given in part


class Unplannable(Exception):
    """Says why."""


def plan_question(view: View, question: str) -> Plan:
    reader = Reader(view, question)
    if len(reader.words) > MOST_WORDS:
        raise Unplannable(f"it has over {MOST_WORDS} words")
    readings = reader.readings()
    if not readings and (unknown := reader.unknown_words()):
        shown = first_few([repr(clip(word, 40)) for word in unknown], 4)
        raise Unplannable(f"no name, model or verb form matches {shown}")
    if not (asked := best_question(readings)):
        raise Unplannable("it does not ask for nodes by their kind or their links")
    writer = _Writer(current=reader.asks_for_the_present(readings))
    patterns = writer.patterns(asked.thing, writer.subject(asked.thing, f"?{ANSWER}"))
    head = "ASK" if asked.form == "whether" else f"SELECT DISTINCT ?{ANSWER} WHERE"
    reading = _in_words(view, asked.thing) + ", not superseded" * writer.current
    guesses = [
        f"Took {word!r} for {view.label(node)}."
        for word, node in reader.guesses.items()
        if ref(node.id) in "".join(patterns)
    ]
    return Plan(asked.form, "\n".join([f"{head} {{", *_indented(patterns), "}"]), reading, guesses)


class _Writer:
    def __init__(self, *, current: bool) -> None:
        self._numbers, self.current = count(1), current

    def subject(self, thing: Thing, variable: str = "") -> str:
        if len(thing.nodes) == 1:
            return ref(thing.nodes[0].id)
        return variable or f"?{(thing.model or thing.trigger or 'node').lower()}{next(self._numbers)}"

    def patterns(self, thing: Thing, subject: str, *, superseded: bool = False) -> list[str]:
        """Named things come first, so that the query starts from few nodes."""
        lines, filters = [], []
        if len(thing.nodes) > 1:
            lines.append(f"VALUES {subject} {{ {' '.join(ref(node.id) for node in thing.nodes)} }}")
        for clause in thing.clauses:
            other = self.subject(clause.other)
            source, target = (subject, other) if clause.outgoing else (other, subject)
            replacing = clause.relation is not None and clause.relation.name == "supersedes"
            superseded = superseded or (replacing and not clause.outgoing and not clause.negated)
            part = self.patterns(clause.other, other, superseded=replacing and clause.outgoing)
            if clause.relation:
                part.append(f"{source} mem:{clause.relation.name} {target} .")
            else:
                part = self._any_link(thing, subject, clause.other, other, part)
            if clause.negated:
                filters += ["FILTER NOT EXISTS {", *_indented(part), "}"]
            else:
                lines += part
        if thing.model:
            lines.append(f"{subject} a mem:{thing.model} .")
        elif thing.trigger:
            lines.append(f"{subject} mem:trigger {quote(thing.trigger)} .")
        elif not lines and not thing.nodes and filters:
            lines.append(f"{subject} mem:name [] .")
            filters += [
                f"FILTER EXISTS {{ {' UNION '.join(f'{{ {subject} a mem:{m} }}' for m in thing.likely)} }}"
            ] * bool(thing.likely)
        if thing.status:
            filters.append(f"FILTER EXISTS {self._status_among(subject, [thing.status])}")
        if thing.unresolved and thing.model:
            filters.append(f"FILTER NOT EXISTS {self._status_among(subject, FINISHED)}")
        if thing.unresolved or (self.current and not thing.nodes and not superseded):
            closing = "mem:supersedes"
            if thing.unresolved:
                closing += "|mem:resolves" + ("|mem:answers" if thing.trigger == "question" else "")
            by = f"?closer{next(self._numbers)}"
            filters.append(
                f"FILTER NOT EXISTS {{ {by} {closing} {subject} FILTER({by} != {subject}) {_remembered(by)} }}"
            )
        return lines + filters + ([] if thing.nodes else [_remembered(subject)])

    def _any_link(self, thing: Thing, subject: str, other: Thing, term: str, before: list[str]) -> list[str]:
        relation = f"?relation{next(self._numbers)}"
        either_way = f"{{ {subject} {relation} {term} }} UNION {{ {term} {relation} {subject} }}"
        # Commits and links point at nodes too, but have no name.
        loose = [end for end, it in ((subject, thing), (term, other)) if not (it.nodes or it.model or it.trigger)]
        return [*before, either_way, *(f"{end} mem:name [] ." for end in loose)]

    def _status_among(self, subject: str, statuses: Sequence[str]) -> str:
        status, listed = f"?status{next(self._numbers)}", ", ".join(map(quote, statuses))
        return f"{{ {subject} mem:status {status} FILTER(LCASE(STR({status})) IN ({listed})) }}"


def _remembered(variable: str) -> str:
    return f"FILTER NOT EXISTS {{ {variable} mem:invalidated true }}"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _arrow(clause: Clause) -> str:
    return f"{'->' if clause.outgoing else '<-'} {clause.relation.name}" if clause.relation else "linked to"


def _in_words(view: View, thing: Thing) -> str:
    kind = f"{'open ' * thing.unresolved}{thing.model or thing.trigger or 'node'}"
    kind = f"{thing.status} {kind}".strip()
    clauses = [f"({'not ' * c.negated}{_arrow(c)} {_in_words(view, c.other)})" for c in thing.clauses]
    return " ".join([" or ".join(map(view.label, thing.nodes)) or f"any {kind}", *clauses])

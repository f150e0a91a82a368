"""What arrives when a command fails: a memory that speaks of that very error. Usually there is none."""

import re
from itertools import pairwise

from memgraph.features.briefing.offers import Offer, Recipient, ScopeReader, in_scope
from memgraph.graph.learned import has_learned
from memgraph.graph.view import Node, View
from memgraph.storage.index.projection import searchable_texts

_MOST_OFFERS, _MOST_LINES, _LONGEST_LINE, _END_READ = 2, 3, 240, 8_000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_COMPLAINT = re.compile(
    r"error|exception|fatal|panic|fail|denied|refused|cannot|can't|could ?n[o']t|unable|not found|no such|timed? ?out"
    r"|invalid|missing|killed|abort|fault\b|(?-i:\bERR|\bE[A-Z]{4,}\b)",
    re.IGNORECASE,
)
# What a client or a test runner adds to every failure.
_ROUTINE = re.compile(
    r"^\W*(exit code|traceback|during handling|raise |failures\W*$|errors\W*$|\d+ (failed|errors?)\b|file \"|at \S+ \()"
    r"|^(FAILED \S+|make\S*: \*\*\*.*)$|exit code:? -?\d+>?$",
    re.IGNORECASE,
)
_PLACE = re.compile(r"(?<!\S)\S*[/\\]\S*\.\w+[:(]\S*")
_CODE = re.compile(r"\b(?:E[A-Z]{5,}|ERR_[A-Z_]+|[A-Z]{1,4}-?\d{4,5})\b")
_EXCEPTION = re.compile(r"\b(?:[A-Z][a-z0-9]+){2,}(?:Error|Exception)\b")
_QUOTED = re.compile(r"""(\w+):? ['"`‘“]([^\s'"`’”]+)""")
_PORT = re.compile(r"(?:localhost:|\.\d+\.\d+:|\]:|\bport )(\d{2,5})\b")
_FIRST_RANDOM_PORT = 32_768
_RARE = 0.55


def error_lines(output: str, *, failed: bool = True) -> list[str]:
    """The lines that say what went wrong. If the command is known to have failed and none says so, its last."""
    ends = output if len(output) <= 2 * _END_READ else f"{output[:_END_READ]}\n{output[-_END_READ:]}"
    lines = [line.strip()[:_LONGEST_LINE] for line in _COLOUR.sub("", ends).splitlines()]
    lines = [line for line in dict.fromkeys(lines) if re.search(r"[^\W\d]", line) and not _ROUTINE.search(line)]
    complaints = [line for line in lines if _COMPLAINT.search(line)]
    if len(complaints) > _MOST_LINES:  # a compiler says it first, and a traceback last
        complaints = [complaints[0], *complaints[1 - _MOST_LINES :]]
    chosen = complaints or (lines[-1:] if failed else [])
    return [_PLACE.sub("", line) for line in chosen]


def offers_for_error(read: ScopeReader, lines: list[str], recipient: Recipient) -> list[Offer]:
    answers = read(lambda view: _offers(view, lines, recipient)) if lines else []
    offers = [offer for scope, found in answers for offer in in_scope(scope, found)]
    return sorted(offers, key=lambda offer: (offer.learned, -offer.score))[:_MOST_OFFERS]


def _offers(view: View, lines: list[str], recipient: Recipient) -> list[Offer]:
    """By words alone, as a note about an error quotes it."""
    from memgraph.features.briefing.by_prompt import offer_for_match
    from memgraph.search.filters import EVERYTHING, ONLY_WRITTEN
    from memgraph.search.learned import for_client
    from memgraph.search.relevance import likeliest_first, relevant

    groups = [EVERYTHING]
    if has_learned(view):
        groups = [ONLY_WRITTEN, for_client(recipient.client, recipient.transcript)]
    matches = [
        match
        for line in lines
        for only in groups
        for match in relevant(view, line, None, only)
        if _speaks_of(line, _text_of(view, match.node), is_clear=match.clear)
    ]
    offers = (offer_for_match(view, match, "error") for match in likeliest_first(matches))
    return list({offer.id: offer for offer in offers if offer}.values())


def _text_of(view: View, node: Node) -> str:
    return " ".join([node.name, *searchable_texts(view.content(node.id))])


def _names_another_thing(line: str, note: str) -> bool:
    """As "No module named 'yaml'" does beside "No module named 'requests'", and one port beside another."""
    ours, theirs = (
        {port for port in map(int, _PORT.findall(text)) if port < _FIRST_RANDOM_PORT} for text in (line, note)
    )
    if ours and theirs and ours.isdisjoint(theirs):
        return True
    noted = dict(_QUOTED.findall(note))
    return any(before in noted and name not in note for before, name in _QUOTED.findall(line))


def _speaks_of(line: str, note: str, *, is_clear: bool) -> bool:
    """Sharing a topic is not enough: a failing test of the queue is no reason to recall all about the queue."""
    from memgraph.search.decision import rarity
    from memgraph.text.terms import query_words

    if set(_CODE.findall(line)) & set(_CODE.findall(note)):
        return True
    if _names_another_thing(line, note):
        return False
    if is_clear and any(name in note for name in _EXCEPTION.findall(line)):
        return True
    said = [word.term for word in query_words(line)]
    noted = [word.term for word in query_words(note)]
    shared = set(said) & set(noted)
    shares_a_phrase = not set(pairwise(said)).isdisjoint(pairwise(noted))
    is_telling = any(rarity(term) >= _RARE for term in shared)
    is_mostly_quoted = 2 * len(shared) >= len(set(said)) and (len(shared) > 2 or len(shared) == len(set(said)))
    if shares_a_phrase and is_telling and is_mostly_quoted:
        return True
    return is_clear and len(shared) > 2 and (shares_a_phrase or is_mostly_quoted)

"""BM25 over names, aliases and text, with a cost that is bounded however common the words are."""

from typing import NamedTuple

from memgraph.graph.resolve import spelling_fixes
from memgraph.graph.view import View
from memgraph.storage.text import STOP_WORDS, fold, is_unspaced, words

_NAME_WEIGHT = 3.0
_SCORED_PER_QUERY = 1_000
_MOST_WORDS = 32


class Filter(NamedTuple):
    """An SQL condition on the `nodes` table, applied before ranking."""

    sql: str = ""
    arguments: tuple[object, ...] = ()

    def also(self, sql: str, *arguments: object) -> "Filter":
        return Filter(f"{self.sql} AND {sql}", (*self.arguments, *arguments))


def query_words(text: str) -> list[str]:
    found = list(dict.fromkeys(words(text[:4_000])))
    pairs = {word[-1] for word in found if len(word) == 2 and is_unspaced(word)}
    found = [word for word in found if word not in pairs]
    return ([word for word in found if word not in STOP_WORDS] or found)[:_MOST_WORDS]


def keyword_scores(view: View, text: str, wanted: int, only: Filter = Filter()) -> dict[str, float]:  # noqa: B008
    """The best `wanted` nodes by id, best first. Words hold only letters, digits and marks, so none is FTS5 syntax."""
    frequency: dict[str, int] = {}
    for word in query_words(text):
        frequency.update(_phrases(view, word))
    scores: dict[int, float] = {}
    for query, last_resort in _plan(frequency):
        if last_resort and len(scores) >= wanted:
            break
        for number, score in _score(view, query, wanted, only):
            scores[number] = max(score, scores.get(number, 0.0))
    by_id = {
        view.catalog.scalar("SELECT id FROM nodes WHERE number = ?", number): score for number, score in scores.items()
    }
    named = (
        "SELECT id FROM names JOIN nodes ON id = node WHERE folded = ? AND kind < 2 AND NOT forgotten "
        f"{only.sql} LIMIT ?"
    )
    top = max(by_id.values(), default=1.0)
    for node in view.catalog.column(named, fold(text), *only.arguments, wanted):
        by_id[node] = by_id.get(node, 0.0) + top
    return dict(sorted(by_id.items(), key=lambda entry: (-entry[1], entry[0]))[:wanted])


def _phrases(view: View, word: str) -> dict[str, int]:
    """The word as it is; failing that, as the start of a name's word or as a misspelling of one."""
    exact = f'"{word}"*' if len(word) == 1 and is_unspaced(word) else f'"{word}"'
    if found := _count(view, exact):
        return {exact: found}
    longer = "SELECT word FROM name_words WHERE word > ?1 AND word < ?1 || x'f7bfbfbf' LIMIT 5"
    guesses = (view.catalog.column(longer, word) if len(word) >= 3 else []) + spelling_fixes(view, word)
    return {f'"{guess}"': found for guess in guesses if (found := _count(view, f'"{guess}"'))}


def _count(view: View, phrase: str) -> int:
    capped = "SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH ? LIMIT ?)"
    return int(view.catalog.scalar(capped, phrase, _SCORED_PER_QUERY + 1))


def _plan(frequency: dict[str, int]) -> list[tuple[str, bool]]:
    """FTS5 queries, each marked if it is only needed to fill the list.

    Rare words pick the candidates and common words add to their scores. Nodes with common words
    alone are scored if they have them all, or if there is nothing better.
    """
    rare: list[str] = []
    common: list[str] = []
    room = _SCORED_PER_QUERY
    for phrase in sorted(frequency, key=frequency.__getitem__):
        room -= frequency[phrase]
        (rare if room >= 0 else common).append(phrase)
    any_rare, any_common = " OR ".join(rare), " OR ".join(common)
    plan = [(any_rare, False)] if rare else []
    if rare and common:
        plan.append((f"({any_rare}) AND ({any_common})", False))
    if len(common) > 1:
        plan.append((" AND ".join(common), False))
    if common:
        plan += [(f"name: ({any_common})", True), (any_common, True)]
    return plan


def _score(view: View, query: str, wanted: int, only: Filter) -> list[tuple[int, float]]:
    join = "CROSS JOIN nodes ON number = search.rowid" if only.sql else ""
    return view.catalog.rows(
        f"SELECT * FROM (SELECT search.rowid, -bm25(search, {_NAME_WEIGHT}, 1.0) AS score FROM search {join}"
        f" WHERE search MATCH ? {only.sql} ORDER BY search.rowid DESC LIMIT ?) ORDER BY score DESC LIMIT ?",
        query,
        *only.arguments,
        _SCORED_PER_QUERY,
        wanted,
    )

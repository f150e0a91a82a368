"""Closed issues of the beads tracker. What is worth knowing is how each was closed."""

import re

from memgraph.features.learn.item import Item, Reading, Unreadable, pack
from memgraph.features.learn.repository import Repository
from memgraph.features.learn.rows import rows_of, text_at, time_at
from memgraph.graph.learned import DEAD_END, FACT
from memgraph.limits import Limits
from memgraph.text.wording import clip, first_few

_SHORTEST_REASON, _LONGEST_TEXT = 30, 1_500
_GIVEN_UP = re.compile(r"(?i)\W*(won.?t ?(fix|do|implement)|rejected|abandoned|not (feasible|viable|worth))")


def read_beads(repository: Repository, paths: list[str], limits: Limits) -> Reading:
    reading = Reading()
    for path in paths:
        damaged: list[int] = []
        try:
            issues = {text_at(row, "id"): row for row in rows_of(repository.root / path, limits, damaged)}
        except Unreadable as error:
            reading.unreadable[path] = str(error)
            continue
        if damaged:
            reading.unreadable[path] = f"line {first_few(list(map(str, damaged)), 3)} is no JSON; the rest was read"
        # Issues that were closed together share one reason.
        closed: dict[str, list[str]] = {}
        for name, issue in issues.items():
            reason = text_at(issue, "close_reason").strip()
            if text_at(issue, "status").strip().lower() != "closed":
                reading.left_out["not closed"] += 1
            elif len(reason.encode()) < _SHORTEST_REASON:
                reading.left_out["no reason given"] += 1
            else:
                closed.setdefault(reason, []).append(name)
        for reason, names in closed.items():
            issue = issues[names[0]]
            titles = [f"Also closed {name}: {text_at(issues[name], 'title')}" for name in names[1:]]
            problem = "".join(pack([text_at(issue, "description")], _LONGEST_TEXT)[:1])
            reading.items.append(
                Item(
                    f"issue {names[0]}",
                    DEAD_END if _GIVEN_UP.match(reason) else FACT,
                    clip(f"{names[0]}: {text_at(issue, 'title')}", 160),
                    pack([reason], 4 * _LONGEST_TEXT)[0],
                    path,
                    time_at(issue, "closed_at") or time_at(issue, "updated_at"),
                    why="\n".join([problem, *titles]).strip(),
                    files=repository.files_named_in(f"{reason} {problem}"),
                )
            )
    return reading

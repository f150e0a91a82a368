"""Traces each change in an Understanding Graph project to the commit that made it.

Its commits list only some of what they touched, and most of its times are in whole seconds.
"""

import re
from datetime import datetime, timedelta
from typing import Any

from memgraph.features.transfer.importing.files import as_list, as_text, as_time
from memgraph.features.transfer.importing.plan import UNKNOWN_AGENT, Plan, Step
from memgraph.features.transfer.importing.understanding_database import Row

ORIGIN = "Understanding Graph"
# A commit is stamped when its batch ends, and a follow-up such as a signature just after.
_LONGEST_BATCH, _FOLLOW_UP = timedelta(minutes=2), timedelta(seconds=1)
_JOURNEY = re.compile(
    r"(?P<why>.*?)\s*\[Epistemic Journey\]\s*(?:BEFORE: (?P<before>.*?))?(?:(?: \| )?AFTER: (?P<after>.*?))?"
    r"(?:(?: \| )?PIVOT: (?P<pivot>.*))?",
    re.DOTALL,
)


class History:
    def __init__(self, plan: Plan, tables: dict[str, list[Row]]) -> None:
        times = (as_time(row.get("created_at")) for rows in tables.values() for row in rows)
        self.undated = plan.beginning(f"Imported from {ORIGIN}", times)
        self._by_id: dict[str, Step] = {}
        self._touching: dict[str, list[Step]] = {}
        for row in tables["commits"]:
            agent = as_text(row.get("agent_name") or row.get("author")) or UNKNOWN_AGENT
            if (author := as_text(row.get("author"))) and author != agent:
                agent = f"{agent} ({author})"
            time = as_time(row.get("created_at")) or self.undated.time
            step = Step(time, agent, as_text(row.get("message")), as_text(row.get("id")))
            self._by_id[step.former_id] = step
            plan.keep_commit(step)
            for touched in as_list(row.get("node_ids")) + as_list(row.get("edge_ids")):
                self._touching.setdefault(as_text(touched), []).append(step)

    def creation(self, row: Row, *neighbours: str) -> Step:
        return self._by_id.get(as_text(row.get("commit_id"))) or self.change(
            as_time(row.get("created_at")), "Added", as_text(row.get("id")), *neighbours
        )

    def change(self, time: datetime | None, verb: str, *ids: str) -> Step:
        """The commit of that moment that touched one of these, or else a step that stands for the change."""
        if not time:
            return self.undated
        for touched in ids:
            steps = self._touching.get(touched, ())
            if near := [step for step in steps if -_FOLLOW_UP <= step.time - time <= _LONGEST_BATCH]:
                return min(near, key=lambda step: (step.time < time, abs(step.time - time)))
        return Step(time, UNKNOWN_AGENT, f"{verb} in {ORIGIN}")

    def between(self, row: Row, source: Step, target: Step) -> Step:
        """An edge that a batch implied is in no commit's list. It came with the later of its ends."""
        step, later = self.creation(row), max(source, target)
        implied = not step.former_id and -_FOLLOW_UP <= later.time - step.time <= _LONGEST_BATCH
        return later if implied else step


def revision_notes(reason: Any) -> dict[str, Any]:
    """graph_revise's before, after and pivot survive only inside the reason."""
    text = as_text(reason)
    parts = (
        match.groupdict() if "[Epistemic Journey]" in text and (match := _JOURNEY.fullmatch(text)) else {"why": text}
    )
    return {name: note for name, note in parts.items() if note}

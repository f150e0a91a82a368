"""Generated histories, each with a plain model of what is true at its end. The model shares no code with memgraph."""

import random
import shutil
from datetime import UTC, datetime, timedelta

from support import concept, connect, link, store_resource

from memgraph import Memory

HUB = "Harbour"
DECISIONS = {
    "Alder": "Shard invoices by customer region",
    "Birch": "Compress nightly backups with zstd",
    "Cedar": "Rotate signing keys every fortnight",
    "Damson": "Render thumbnails lazily on demand",
    "Elm": "Throttle webhook deliveries per tenant",
    "Fir": "Archive stale tickets after ninety days",
    "Ginkgo": "Encrypt audit journals at rest",
    "Hazel": "Prefetch currency tables before checkout",
    "Ironwood": "Batch telemetry uploads over wifi",
}
QUESTIONS = {"Quince": "Who pays for the ferry?", "Rowan": "When does the tide turn?", "Spruce": "Where is the buoy?"}
PEOPLE = ["Ada", "Bo"]
COMPANIES = ["Northwind", "Contoso", "Eastgate"]
TOOLS = ["Redis", "Kafka", "Nginx"]

_NOW = datetime.now(UTC)
# A link's dates, and whether it holds now. The last ends on the day that it will be in ten minutes.
_TIMINGS = {
    "undated": ({}, True),
    "began": ({"linkValidFrom": "2020-01-01"}, True),
    "will end": ({"linkValidUntil": "2999-01-01"}, True),
    "ended": ({"linkValidFrom": "2020-01-01", "linkValidUntil": "2021-01-01"}, False),
    "will begin": ({"linkValidFrom": "2999-01-01"}, False),
    "closed": ({}, False),
    "ends today": ({"linkValidUntil": f"{_NOW + timedelta(minutes=10):%Y-%m-%d}"}, True),
}


class Truth:
    def __init__(self):
        self.names = [HUB, *DECISIONS, *QUESTIONS, *PEOPLE, *COMPANIES, *TOOLS]
        self.holding = set()  # (source, relation, target), even if an end is forgotten
        self.scheduled = set()  # yet to begin
        self.forgotten = set()
        self.disputed = set()  # two branches gave them different values

    @property
    def remembered(self):
        return [name for name in self.names if name not in self.forgotten]

    @property
    def links(self):
        return {(source, how, target) for source, how, target in self.holding if not {source, target} & self.forgotten}

    def links_of(self, name):
        return {(source, how, target) for source, how, target in self.links if name in (source, target)}

    def _sources(self, relation, name):
        return {source for source, how, target in self.holding if (how, target) == (relation, name)}

    def _later(self, name):
        return {
            later for successor in self._sources("supersedes", name) for later in {successor, *self._later(successor)}
        }

    def status(self, name):
        if self._later(name) - self.forgotten:
            return "superseded"
        return "invalidated" if self._sources("invalidates", name) - self.forgotten else "current"

    def current(self, names):
        return {name for name in names if name not in self.forgotten and self.status(name) == "current"}

    @property
    def refuted(self):
        return {name for name in DECISIONS if self._sources("invalidates", name)} - self.forgotten

    @property
    def open_questions(self):
        return {name for name in self.current(QUESTIONS) if not self._sources("answers", name) - self.forgotten}

    @property
    def rivals(self):
        """By node, the current heads of its lines of succession, where more than one line has any."""
        found = {}
        for name in DECISIONS:
            lines = [self.current({first, *self._later(first)}) for first in self._sources("supersedes", name)]
            if sum(map(bool, lines)) > 1:
                found[name] = set().union(*lines)
        return found

    @property
    def in_conflict(self):
        return self.disputed.union(self.rivals, *self.rivals.values()) - self.forgotten

    def shown(self, name):
        return self.status(name), name in self.in_conflict

    def distance(self, start, goal):
        reached = {start}
        for steps in range(len(self.names)):
            if goal in reached:
                return steps
            reached |= {
                end for source, _, target in self.links if {source, target} & reached for end in (source, target)
            }
        return None


def write_history(store, seed):
    dice = random.Random(seed)
    truth = Truth()
    branch_store = store.with_name("branch")

    def tie(memory, source, relation, target, timing=None):
        timing = timing or dice.choice(list(_TIMINGS))
        dates, holds = _TIMINGS[timing]
        link(memory, source, relation, target, metadata=dates)
        if timing == "closed":
            memory.call("memory_unlink", {"source_name": source, "relation": relation, "target_name": target})
        if holds:
            truth.holding.add((source, relation, target))
        elif timing == "will begin":
            truth.scheduled.add((source, relation, target))

    with Memory(store) as main:
        for model, names in (("Project", [HUB]), ("Person", PEOPLE), ("Company", COMPANIES), ("Technology", TOOLS)):
            for name in names:
                store_resource(main, model, name)
        for name, rationale in DECISIONS.items():
            store_resource(main, "Decision", name, rationale=rationale)
        for name, asked in QUESTIONS.items():
            main.batch([concept(name, "question", asked), connect(name, HUB, "questions")], "Asked")
            truth.holding.add((name, "questions", HUB))
        for tool in TOOLS:
            for person in PEOPLE:
                tie(main, person, "uses", tool)
        # One employer at a time: the next ends the first only when it begins.
        tie(main, "Ada", "employedBy", "Northwind", "began")
        tie(main, "Ada", "employedBy", "Contoso", "will begin")

        shutil.copytree(store / "default/commits", branch_store / "default/commits")
        with Memory(branch_store) as branch:
            decisions = list(DECISIONS)
            for place, name in enumerate(decisions[1:], 1):
                earlier = dice.choice(decisions[max(place - 3, 0) : place])
                tie(dice.choice([main, branch]), name, "supersedes", earlier, dice.choice(["undated", None]))
            for name in QUESTIONS:
                tie(main, dice.choice(decisions), dice.choice(["answers", "invalidates"]), name)
            tie(branch, dice.choice(TOOLS), "invalidates", dice.choice(decisions))
            if dice.random() < 0.7:
                disputed = dice.choice(decisions)
                store_resource(main, "Decision", disputed, owner="platform")
                store_resource(branch, "Decision", disputed, owner="billing")
                truth.disputed.add(disputed)
            if dice.random() < 0.7:
                link(main, "Bo", "employedBy", "Northwind")
                link(branch, "Bo", "employedBy", "Eastgate")
                truth.disputed.add("Bo")
        shutil.copytree(branch_store / "default/commits", store / "default/commits", dirs_exist_ok=True)
        if "Bo" in truth.disputed:  # exactly one holds, and commit ids decide which
            [employer] = main.query('SELECT ?name { [] mem:name "Bo" ; mem:employedBy/mem:name ?name }')
            truth.holding.add(("Bo", "employedBy", employer.name))

        for name in dice.sample([name for name in decisions if name not in truth.disputed], 2):
            main.call("memory_forget", {"name": name, "reason": "Noise"})
            truth.forgotten.add(name)
    return truth

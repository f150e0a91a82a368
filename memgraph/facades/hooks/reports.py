"""What the hooks' log says they did, and failed to do."""

from collections import Counter
from typing import Any

from memgraph.runtime.result import Result
from memgraph.text.wording import count

Records = list[dict[str, Any]]


def pulse(records: Records, days: float) -> Result:
    prompts = [record for record in records if "prompt" in record]
    asked = Counter(record["asked"] for record in records if "asked" in record)
    failures = Counter(f"{record.get('event')}: {record['failure']}" for record in records if record.get("failure"))
    reasons = Counter(entry["reason"] for record in records for entry in record.get("why", ()))
    times = sorted(record.get("ms", 0) for record in prompts)
    data: dict[str, Any] = {
        "sessions": len({record["session"] for record in records if "session" in record}),
        "primed": sum("characters" in record for record in records),
        "prompts": len(prompts),
        "prompts_with_injection": sum(bool(record.get("injected")) for record in prompts),
        "injected": dict(reasons),
        "lookups": sum("looked_up" in record for record in records),
        "misses": len(find_misses(records)),
        "asked": dict(asked),
        "turns_logged": sum("logged" in record for record in records),
        "distilled": sum(record.get("created", 0) for record in records),
        "median_ms": times[len(times) // 2] if times else None,
        "failures": dict(failures),
    }
    period = f"the last {days:g} day{'s' * (days != 1)}"
    if not records:
        return Result(f"No hook has run in {period}. `memgraph doctor` checks the wiring.", **data)
    lines = [
        f"In {period}: {count(data['sessions'], 'session')}, primed {count(data['primed'], 'time')}.",
        f"Prompts: {len(prompts)}, of which {data['prompts_with_injection']} got an injection"
        + (f"; median {data['median_ms']} ms after start-up." if times else "."),
        f"Memories given with a file: {reasons['file']}, as gone stale: {reasons['stale']}, for an error: "
        f"{reasons['error']}.",
        f"Lookups by the agent: {data['lookups']}, of which {data['misses']} followed a silence (`memgraph misses`).",
        f"Asked to log: {asked['overdue']} overdue, {asked['dig']} after a dig. Turns that logged: "
        f"{data['turns_logged']}.",
        f"Nodes distilled after a turn: {data['distilled']}.",
        f"Failures: {failures.total()}.",
        *(f"  {times}× {failure}" for failure, times in failures.most_common(5)),
    ]
    return Result("\n".join(lines), **data)


def find_misses(records: Records) -> Records:
    """Prompts that got no injection, after which the agent looked something up and found it."""
    silent: dict[str, dict[str, Any]] = {}
    injected: dict[str, set[str]] = {}
    misses = []
    for record in records:
        session = record.get("session", "")
        injected.setdefault(session, set()).update(record.get("injected", ()))
        if "prompt" in record:
            silent.pop(session, None)
            silent |= {} if record.get("injected") else {session: record}
        elif record.get("found") and session in silent and (node := record["found"][0]) not in injected[session]:
            asked = silent.pop(session)
            score = asked.get("scores", {}).get(node)
            misses.append(
                {
                    "time": asked["time"],
                    "prompt": asked["prompt"],
                    "tool": record["looked_up"],
                    "node": node,
                    "score": score,
                }
            )
    return misses


def misses(records: Records) -> Result:
    found = find_misses(records)
    lines = [
        f"{miss['time'][:16]} {miss['prompt']!r}: {miss['tool']} then found {miss['node']}, which "
        + ("was no candidate" if miss["score"] is None else f"scored {miss['score']}")
        for miss in found
    ]
    advice = "An alias in the prompt's words mends a miss; `memgraph gate PROMPT` shows the scores."
    return Result("\n".join([*lines, advice]) if found else "No silence was followed by a lookup.", misses=found)

"""Operations that judge results, and pass the lessons on."""

import re
from contextlib import suppress
from typing import Any, Literal, NotRequired, TypedDict

from memgraph.errors import InvalidInput
from memgraph.features.solvers import model as solvers
from memgraph.features.solvers.modes import SOLVING
from memgraph.graph.nodes import rate
from memgraph.graph.resolve import find_node, ids_starting, resolve
from memgraph.graph.titled import TITLE, find_resource, require_text
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.arguments import TextOrJson
from memgraph.runtime.modes import FULL, RESEARCH
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.search.candidates import best_matches
from memgraph.storage.ids import random_id
from memgraph.storage.index.projection import main_text
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import content_words, fold, fold_key, jaccard, words
from memgraph.text.wording import clip, count

_CITATION = re.compile(r"\b(?:n_)?[0-9a-f]{8,20}\b")
_COMPARED = 20


class Gate(TypedDict):
    decision: Literal["green", "yellow", "red"]
    reason: str
    green_case: NotRequired[str]
    red_case: NotRequired[str]


@operation(
    Kind.WRITE,
    modes=SOLVING,
    listed={RESEARCH, FULL},
    example={"solver_name": "Reviewer", "feedback_type": "improvement", "content": "Name the test that you ran."},
)
def solver_feedback(
    tx: Transaction,
    *,
    solver_name: str,
    feedback_type: Literal["rejection", "improvement", "pattern"],
    content: str,
    task_id: str | None = None,
    failed_gate: str | None = None,
) -> Result:
    """Leave advice for a solver. Its work orders carry the last five.

    Args:
        solver_name: The solver.
        feedback_type: What kind of advice it is.
        content: The advice.
        task_id: The task that prompted it.
        failed_gate: The PURE gate that the result failed.
    """
    require_text(content=content)
    solver = solvers.resolve_solver(tx, solver_name)
    feedback = solvers.new_feedback(
        random_id(),
        solver.id,
        feedback_type,
        content,
        time=tx.now,
        agent=tx.agent,
        task_id=solvers.resolve_task(tx, task_id).id if task_id else None,
        failed_gate=failed_gate,
    )
    feedback.set(Sys.RANK, len(tx.changes))
    tx.put(feedback)
    tx.message = f"Feedback for {solver.text(TITLE)}: {clip(content, 100)}"
    return Result(f"The next work orders of {solver.text(TITLE)} will carry this.", id=feedback.id)


@operation(
    Kind.READ,
    modes=SOLVING,
    listed={FULL},
    example={
        "task_id": "5f0c9a1e",
        "result": "Poll the queue holds, because jobs stay in Redis across a restart.",
        "spec": {"min_novelty": 0.3, "required_connections": ["Poll the queue"]},
    },
)
def solver_verify_spec(view: View, *, task_id: str, result: TextOrJson, spec: dict[str, Any]) -> Result:
    """Check a result against what the graph holds, before completing the task. It stores nothing.

    The result cites a node by holding its id, or, for the nodes that the spec names, its name.
    min_novelty: from 0 to 1. Novelty is 1 minus the highest word overlap (Jaccard) with the task's input or a
    node that the result does not cite.
    required_connections: nodes, each of which must be cited or linked to a cited node; or how many nodes must be.
    must_answer_question: a question that must have an answer in the graph; or true, if a cited node must answer one.

    Args:
        task_id: The task.
        result: The proposed result.
        spec: Any of min_novelty, required_connections and must_answer_question.
    """
    task = solvers.resolve_task(view, task_id)
    known = {fold_key(name): name for name in ("min_novelty", "required_connections", "must_answer_question")}
    if not spec or any(fold_key(key) not in known for key in spec):
        raise InvalidInput(f"spec takes one or more of {', '.join(known.values())}, and nothing else.")
    wanted = {known[fold_key(key)]: value for key, value in spec.items() if value is not None}
    cited, checks = _cited(view, result), []
    if "min_novelty" in wanted:
        checks.append(_novelty(view, task.text(Sys.INPUT), result, cited, wanted["min_novelty"]))
    if "required_connections" in wanted:
        checks += _connections(view, result, cited, wanted["required_connections"])
    if str(wanted.get("must_answer_question", False)).lower() != "false":
        checks.append(_answer(view, cited, str(wanted["must_answer_question"])))
    passed = all(check.passed for check in checks)
    lines = [f"{'pass' if check.passed else 'FAIL'} {check.name}: {check.detail}" for check in checks]
    heading = f"The result {'meets' if passed else 'does not meet'} the spec of task {view.short(task.id)}."
    return Result("\n".join([heading, *lines]), passed=passed, checks=checks)


def _cited(view: View, result: str) -> set[str]:
    tokens = dict.fromkeys(_CITATION.findall(result))
    ids = {found for token in tokens for found in ids_starting(view, token) + view.having(Sys.FORMER_ID, token)}
    return {node.id for node in map(view.node, ids) if node and not node.forgotten}


def _novelty(view: View, asked: str, result: str, cited: set[str], least: Any) -> Record:
    floor = -1.0
    with suppress(TypeError, ValueError):
        floor = float(least)
    if not 0 <= floor <= 1:
        raise InvalidInput("spec.min_novelty must be a number from 0 to 1.")
    own, texts = content_words(words(result)), [("the task's input", asked)]
    for node in best_matches(view, result, _COMPARED):
        if node.id not in cited:
            resource = view.content(node.id)
            texts += [(view.label(node), text) for text in (node.name, main_text(resource) or resource.text("content"))]
    overlaps = [
        (jaccard(own, theirs) if own else 1.0, name) for name, text in texts for theirs in [content_words(words(text))]
    ]
    overlap, nearest = max(overlaps, key=lambda entry: entry[0])
    detail = f"{1 - overlap:.2f}, against {floor:g} needed; nearest is {nearest}"
    return Record(name="min_novelty", passed=1 - overlap >= floor, detail=detail)


def _connections(view: View, result: str, cited: set[str], required: Any) -> list[Record]:
    reached = cited | {link.other_end(node) for node in cited for link in view.links_of(node)}
    if isinstance(required, int | float) or (isinstance(required, str) and re.fullmatch(r"[0-9]{1,5}", required)):
        detail = f"the ids it cites reach {count(len(reached), 'node')}, against {required} needed"
        return [Record(name="required_connections", passed=len(reached) >= float(required), detail=detail)]
    checks = []
    for node in [resolve(view, str(given)) for given in (required if isinstance(required, list) else [required])]:
        passed = node.id in reached or bool(re.search(rf"(?<!\w){re.escape(fold(node.name))}(?!\w)", fold(result)))
        detail = f"{view.label(node)} is {'reached' if passed else 'neither cited nor linked to a cited node'}"
        checks.append(Record(name="required_connections", passed=passed, detail=detail))
    return checks


def _answer(view: View, cited: set[str], question: str) -> Record:
    answers: list[Node | None]
    if question.lower() == "true":
        answers = [view.node(node) for node in sorted(cited) if view.links(source=node, relation="answers")]
        lack = "no cited node answers a question"
    else:
        asked = resolve(view, question)
        answers, lack = [*view.pointing_at(asked.id, "answers")], f"{view.label(asked)} has no answer"
    answer = next(filter(None, answers), None)
    detail = f"answered by {view.label(answer)}" if answer else f"{lack}; graph_answer records one"
    return Record(name="must_answer_question", passed=bool(answer), detail=detail)


_GREEN = {"decision": "green", "reason": "Nothing speaks against it"}


@operation(
    Kind.WRITE,
    modes=SOLVING,
    listed={RESEARCH, FULL},
    example={
        "target_id": "Poll the queue",
        "parsimonious": _GREEN,
        "unique": _GREEN,
        "realizable": {"decision": "yellow", "reason": "Not tried under load", "red_case": "Polls may swamp Redis"},
        "expansive": _GREEN,
    },
)
def solver_enforce(
    tx: Transaction, *, target_id: str, parsimonious: Gate, unique: Gate, realizable: Gate, expansive: Gate
) -> Result:
    """Judge a node or task by the four PURE gates. The worst colour wins, and red is refused.

    Each gate has a `decision` and a `reason`, and may have the best case for (`green_case`) and against (`red_case`).

    Args:
        target_id: The node or task.
        parsimonious: Is it as simple as it can be?
        unique: Does it add something?
        realizable: Can it be acted on or tested?
        expansive: Does it lead somewhere?
    """
    gates = {"parsimonious": parsimonious, "unique": unique, "realizable": realizable, "expansive": expansive}
    require_text(**{f"{name}.reason": gate["reason"] for name, gate in gates.items()})
    task = None if find_node(tx, target_id) else find_resource(tx, solvers.TASK, target_id)
    node = None if task else resolve(tx, target_id)
    target = task or tx.content(node.id if node else "")
    rate(target, gates)
    tx.put(target)
    colour = max((gate["decision"] for gate in gates.values()), key=("green", "yellow", "red").index)
    tx.put(solvers.new_verdict(random_id(), target.id, colour, gates, time=tx.now, agent=tx.agent))
    name = tx.label(node) if node else f"task {tx.short(target.id)}"
    tx.message = f"Judge {name} {colour}"
    doubts = "".join(f" {key}: {clip(gate['reason'])}." for key, gate in gates.items() if gate["decision"] != "green")
    return Result(f"{colour.upper()}: {name}.{doubts}", id=target.id, verdict=colour)

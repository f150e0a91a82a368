"""Questions in plain English, answered by planned SPARQL or else by search."""

from memgraph.errors import InvalidInput
from memgraph.features.memory.asking.planning import Plan, Unplannable, plan_question
from memgraph.graph.view import View
from memgraph.runtime import runner
from memgraph.runtime.modes import FULL
from memgraph.runtime.querying import ask_sandbox
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Result
from memgraph.runtime.session import Session
from memgraph.runtime.similarity import record, text_of_lines
from memgraph.storage.index.projection import main_text
from memgraph.storage.terms import id_of
from memgraph.text.wording import clip, count

_MOST_ANSWERS = 1_000


@operation(
    Kind.READ_PROJECTS,
    listed={FULL},
    aliases={"text": "question", "query": "question"},
    example={"question": "What decisions affect the projects that Ada works on?", "explain": True},
)
def memory_ask(session: Session, *, question: str, explain: bool = False) -> Result:
    """Answer a question about links, such as "who works on the projects that use Postgres?", with no language model.

    It plans SPARQL from node names, models, triggers and the relations' verb forms. If a word is none of
    those, it says so and searches instead. memory_amend_relation teaches it a verb.

    Args:
        question: The question, in English.
        explain: Also show how it was read, and the SPARQL.
    """
    if not question.strip():
        raise InvalidInput('The question is empty. Ask one, such as "what decisions affect Harbour?".')
    try:
        plan = session.read(lambda view: plan_question(view, question))
    except Unplannable as reason:
        found = runner.call(session, "memory_search", {"text": question, "limit": 10})
        text = f"Searched instead of planning a query, because {reason}.\n{found.text}"
        return Result(text, planned=False, sparql=None, answers=found["hits"], total=len(found["hits"]))
    reply = ask_sandbox(session, plan.sparql)
    if plan.form == "whether":
        result = Result("Yes." if reply["answer"] else "No: no open link says so.", answer=reply["answer"])
    else:
        result = session.read(lambda view: _answers(view, plan, [id_of(iri) for (iri,) in reply["rows"]]))
    result.text = text_of_lines(result.text, *plan.guesses)
    if explain:
        result.text = f"Read as: {plan.reading}\n{plan.sparql}\n\n{result.text}"
    result.update(planned=True, sparql=plan.sparql)
    return result


def _answers(view: View, plan: Plan, ids: list[str]) -> Result:
    nodes = sorted(filter(None, map(view.node, ids)), key=lambda node: (not view.is_current(node), node.name, node.id))
    lines = []
    for node in nodes[:_MOST_ANSWERS]:
        text = clip(main_text(view.content(node.id)))
        lines.append(view.label(node) + (f": {text}" if text and text != node.name else ""))
    header = count(len(nodes), "answer")
    if superseded := sum(not view.is_current(node) for node in nodes):
        header += f", {superseded:,} superseded"
    header += f"; the first {_MOST_ANSWERS:,} follow." if len(nodes) > len(lines) else "."
    if not nodes:
        header = f"Nothing is stored that fits: {plan.reading}. A search may find it in the text."
    return Result(
        text_of_lines(header if plan.form == "count" or len(nodes) != 1 else "", *lines),
        answers=[record(view, node.id) for node in nodes[:_MOST_ANSWERS]],
        total=len(nodes),
    )

"""A single-valued link that is called off or put off gives back the time that it took from its predecessor."""

from memgraph.graph.links import extend_predecessor
from memgraph.graph.remarks import Remark
from memgraph.graph.transaction import Transaction
from memgraph.runtime.session import Session
from memgraph.storage.intervals import stated_start
from memgraph.storage.vocabulary import Sys
from memgraph.text.wording import day


def review(tx: Transaction, session: Session) -> list[Remark]:
    remarks = []
    for change in list(tx.changes.values()):
        planned = change.before or change.latest
        start = stated_start(planned) if planned.flag(Sys.SINGLE_VALUED) else None
        if start and start > tx.now and (link := extend_predecessor(tx, planned, start)):
            until = tx.content(link.id).time("linkValidUntil")
            now_holds = f"now holds until {day(until)}" if until else f"no longer ends on {day(start)}"
            remarks.append(Remark("extended", f"{tx.in_words(link)} {now_holds}.", node=link.id))
    return remarks

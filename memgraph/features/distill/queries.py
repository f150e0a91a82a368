"""What distilling asks of the catalog."""

from memgraph.graph.view import Node, View
from memgraph.text.terms import quoted
from memgraph.text.tokens import STOP_WORDS, words


def named_almost(view: View, name: str, model: str) -> list[Node]:
    """Nodes whose names have all the words of this one, or of three or more, all but one."""
    terms = [quoted(word) for word in dict.fromkeys(words(name)) if word not in STOP_WORDS][:12]
    if not terms:
        return []
    groups = [terms[:place] + terms[place + 1 :] for place in range(len(terms))] if len(terms) > 2 else [terms]
    query = " OR ".join(f"({' AND '.join(group)})" for group in groups)
    within = "WHERE number IN (SELECT rowid FROM search WHERE search MATCH ? LIMIT 30) AND +model = ?"
    return view.nodes(within, f"name: ({query})", model)

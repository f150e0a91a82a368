"""The query behind recall. Its conditions are those of graph/validity.py, and a test holds the two together."""

from datetime import datetime
from functools import cache
from string import Template
from textwrap import indent

from memgraph.storage.intervals import is_end_of_day
from memgraph.storage.terms import ref
from memgraph.text.dates import timestamp

_QUERY = Template("""\
PREFIX mem: <urn:memgraph:ns:>
PREFIX sys: <urn:memgraph:sys:>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
SELECT DISTINCT ?node ?name ?via ?direction ?relation ?link ?holds ?current WHERE {
  { # the node itself
    $start mem:name ?name BIND($start AS ?node)
  } UNION { # its neighbours
$first_hop
  }$second_hop
  # Not current: a remembered node supersedes or invalidates it, or it is a claim that says it is superseded.
  BIND(NOT EXISTS {
    ?later mem:supersedes+|mem:invalidates ?node FILTER(?later != ?node)
    FILTER EXISTS { ?later mem:name [] } FILTER NOT EXISTS { ?later mem:invalidated true }
  } && NOT EXISTS { ?node mem:status "superseded" ; sys:inView [] } AS ?current)
}
ORDER BY BOUND(?link) ?via DESC(?current) DESC(?direction) ?relation ?name ?link""")

_FIRST_HOP = Template("""\
{ ?link mem:linkSource $start ; mem:linkTarget ?node BIND("out" AS ?direction) } UNION
{ ?link mem:linkTarget $start ; mem:linkSource ?node FILTER(?node != $start) BIND("in" AS ?direction) }
?link mem:linkRelation ?relation . ?node mem:name ?name
FILTER NOT EXISTS { ?node mem:invalidated true }
$link_counts
$holds""")

# Each branch is whole, so that Oxigraph walks from the start. Given shared patterns, it begins by reading every link.
_SECOND_HOP = Template("""\
{ ?first mem:linkSource $start ; mem:linkTarget ?via . ?link mem:linkSource ?via ; mem:linkTarget ?node ;
    mem:linkRelation ?relation . ?node mem:name ?name BIND("out" AS ?direction) } UNION
{ ?first mem:linkTarget $start ; mem:linkSource ?via . ?link mem:linkSource ?via ; mem:linkTarget ?node ;
    mem:linkRelation ?relation . ?node mem:name ?name BIND("out" AS ?direction) } UNION
{ ?first mem:linkSource $start ; mem:linkTarget ?via . ?link mem:linkTarget ?via ; mem:linkSource ?node ;
    mem:linkRelation ?relation . ?node mem:name ?name BIND("in" AS ?direction) } UNION
{ ?first mem:linkTarget $start ; mem:linkSource ?via . ?link mem:linkTarget ?via ; mem:linkSource ?node ;
    mem:linkRelation ?relation . ?node mem:name ?name BIND("in" AS ?direction) }
FILTER(?via != $start && ?node != $start && (?node != ?via || ?direction = "out"))
FILTER EXISTS { ?via mem:name [] } FILTER NOT EXISTS { ?via mem:invalidated true }
FILTER NOT EXISTS { ?node mem:invalidated true }
$first_counts
$link_counts
$holds""")

_HAS_NOT_ENDED = Template("""\
# $link has not ended. An end that had passed when it was written counts as passed.
FILTER NOT EXISTS { $link mem:linkValidUntil ?until FILTER(?until $before $moment) }
FILTER NOT EXISTS { $link mem:linkInvalidatedAt ?closed
  FILTER NOT EXISTS { $link mem:linkValidUntil ?until FILTER(?until > ?closed) } }""")

_HAS_BEGUN = """\
# A link that starts later is shown, but does not hold yet.
BIND(NOT EXISTS { ?link mem:linkValidFrom ?from FILTER(?from > $moment)
  FILTER NOT EXISTS { ?link mem:linkCreatedAt ?recorded FILTER(?from <= ?recorded) } } AS ?holds)"""

_HELD_THEN = Template("""\
# $link held then. One that was closed without an end never held.
FILTER NOT EXISTS { $link mem:linkValidFrom ?from FILTER(?from > $moment) }
FILTER NOT EXISTS { $link mem:linkValidUntil ?until FILTER(?until $before $moment) }
FILTER NOT EXISTS { $link mem:linkInvalidatedAt [] FILTER NOT EXISTS { $link mem:linkValidUntil [] } }""")


def recall_query(node_id: str, depth: int, now: datetime, as_of: datetime | None = None) -> str:
    """One row for the node, and one for each link that recall shows. A second hop's row has `?via`."""
    moment = as_of or now
    # An end given as a date is stored as that day's last millisecond, which it covers.
    query = _assembled(depth, bool(as_of), "<" if is_end_of_day(moment) else "<=")
    return query.replace("$moment", f'"{timestamp(moment)}"^^xsd:dateTime').replace("$start", ref(node_id))


@cache
def _assembled(depth: int, in_the_past: bool, before: str) -> str:
    """All but $start and $moment."""
    counts = _HELD_THEN if in_the_past else _HAS_NOT_ENDED
    parts = {
        "link_counts": counts.safe_substitute(link="?link", before=before),
        "first_counts": counts.safe_substitute(link="?first", before=before),
        "holds": "BIND(true AS ?holds)" if in_the_past else _HAS_BEGUN,
    }
    first_hop, second_hop = (indent(hop.safe_substitute(parts), "    ") for hop in (_FIRST_HOP, _SECOND_HOP))
    further = f" UNION {{ # their neighbours\n{second_hop}\n  }}" if depth == 2 else ""
    return _QUERY.safe_substitute(first_hop=first_hop, second_hop=further)

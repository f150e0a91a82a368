"""Plain RDF, kept as it is for SPARQL. Graphs that memgraph exported become nodes and links again."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import pyoxigraph
from pyoxigraph import RdfFormat

from memgraph.features.transfer.importing.files import malformed, too_deep, unreadable
from memgraph.features.transfer.importing.plan import UNKNOWN_AGENT, Plan, State, Step
from memgraph.features.transfer.importing.skolem import Quad, skolemise
from memgraph.graph.transaction import PROJECT_GRAPH
from memgraph.storage.index.projection import LINK, is_node
from memgraph.storage.nquads import TooDeep, parse_rdf
from memgraph.storage.ontology import SCHEMA_GRAPH, schema_triples
from memgraph.storage.resource import Resource
from memgraph.storage.terms import BASE, PREFIXES, from_oxigraph, id_of, ref, term
from memgraph.storage.vocabulary import Sys

DEFAULT_GRAPH = f"<{BASE}graph:imported>"
SYNTAXES = {
    ".nq": RdfFormat.N_QUADS,
    ".nquads": RdfFormat.N_QUADS,
    ".nt": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".ttl": RdfFormat.TRIG,  # which includes Turtle
    ".jsonld": RdfFormat.JSON_LD,
}
_OWN_GRAPH = re.compile(rf"<{BASE}(?:[\w-]+|ns:\w+)>")
_OWN_VERSION = re.compile(rf"<{BASE}[0-9a-f]{{20}}:")
# Wherever these stand in a commit file, they are read as the file's own.
_FILE_TERMS = (term(Sys.FORMAT), term(Sys.CHECKSUM))
_RDF_STAR = "A statement about a statement (RDF 1.2), which commit files cannot hold"


def parse(path: Path, plan: Plan) -> list[pyoxigraph.Quad]:
    """Never opens a connection: the parser has no means to fetch a JSON-LD context."""
    text = plan.read_text(path)
    guesses = [RdfFormat.JSON_LD] if re.match(r'\s*(\[\s*)?\{\s*"', text) else [RdfFormat.N_QUADS, RdfFormat.TRIG]
    errors: list[SyntaxError] = []
    named = SYNTAXES.get(path.suffix.lower())
    for syntax in dict.fromkeys([named, *guesses] if named else guesses):
        try:
            return list(parse_rdf(text, syntax, base_iri="file:///" + quote(path.name, errors="replace")))
        except TooDeep:
            raise too_deep(path) from None
        except SyntaxError as error:
            errors.append(error)
    problem = max(errors, key=lambda error: error.lineno or 0)
    if "remote context" in problem.msg.lower() or "LoadDocumentCallback" in problem.msg:
        raise unreadable(path, "its @context is a web address, and import uses no network", "Paste the context in")
    raise malformed(path, text, f"it is cut short or malformed ({problem.msg})")


def read(path: Path, plan: Plan) -> None:
    if not (quads := parse(path, plan)):
        raise unreadable(path, "it holds no RDF statement", "JSON-LD needs an @context that maps its keys to IRIs")
    project, wrote = pyoxigraph.NamedNode(BASE + PROJECT_GRAPH), pyoxigraph.NamedNode(term("wrote")[1:-1])
    if any(q.predicate == wrote and q.object == project for q in quads) and all(q.subject != project for q in quads):
        raise unreadable(path, "it is a memgraph export without its last graph, so it was cut short")
    add_quads(plan, quads)


def add_quads(plan: Plan, quads: Iterable[pyoxigraph.Quad]) -> None:
    graphs: dict[str, set[str]] = {}
    for subject, predicate, value, graph in skolemise(_canonical(plan, quads)):
        graphs.setdefault(graph, set()).add(f"{subject} {predicate} {value}")
    _regroup_own_triples(graphs)
    own = {graph: graphs.pop(graph) for graph in list(graphs) if _OWN_GRAPH.fullmatch(graph)}
    _add_own(plan, [Resource.from_triples(id_of(graph), sorted(triples)) for graph, triples in sorted(own.items())])
    step = plan.now("Imported RDF")
    for graph, triples in sorted(graphs.items()):
        if triples:
            plan.details["statements"] += len(triples)
            resource = Resource.from_triples(id_of(graph), sorted(triples))
            ours = is_node(resource) or resource.type == LINK  # the gates will judge it, so it is marked as imported
            plan.add("graphs", f"graph {graph}", [State(resource, step)], combine=_unite, stamped=ours)
    if any(graphs.values()):
        plan.remarks.append("Plain RDF is for `memgraph query`; recall and search show only memgraph's own nodes.")


def _canonical(plan: Plan, quads: Iterable[pyoxigraph.Quad]) -> list[Quad]:
    """Literals are spelled as the SPARQL engine spells them, which only a round trip through it tells."""
    spellings: dict[pyoxigraph.Literal, str] = {}
    scratch, anything = pyoxigraph.Store(), pyoxigraph.NamedNode(BASE)
    found: dict[Quad, None] = {}
    for quad in quads:
        value = quad.object
        if isinstance(value, pyoxigraph.Triple) or isinstance(quad.subject, pyoxigraph.Triple):
            plan.leave_out(_RDF_STAR, str(quad.triple))
            continue
        if str(quad.predicate) in _FILE_TERMS:
            if not _OWN_GRAPH.fullmatch(str(quad.subject)):
                plan.leave_out("A statement in terms that only a commit file may use", str(quad.triple))
            continue
        if isinstance(value, pyoxigraph.Literal) and value.direction:
            plan.adjust("A text direction (RDF 1.2) was dropped", value.value)
        if not isinstance(value, pyoxigraph.Literal):
            spelled = str(value)
        elif value.language or not value.datatype.value.startswith(PREFIXES["xsd"]) or str(value).endswith('"'):
            key = re.split(r"[/#:]", quad.predicate.value)[-1]
            text = next(iter(plan.clean({key: value.value}).values()))
            kind = {"language": value.language} if value.language else {"datatype": value.datatype}
            spelled = from_oxigraph(pyoxigraph.Literal(text, **kind))
        else:
            if value not in spellings:
                subject = pyoxigraph.NamedNode(f"{BASE}{len(spellings)}")
                scratch.add(pyoxigraph.Quad(subject, anything, value))
                stored = next(scratch.quads_for_pattern(subject, None, None)).object
                spellings[value] = from_oxigraph(stored)
                if stored != value:
                    change = f"{value} became {stored}".replace(f"<{PREFIXES['xsd']}", "xsd:").replace(">", "")
                    plan.adjust("A literal keeps its value, but not its spelling or datatype", change)
            spelled = spellings[value]
        found[str(quad.subject), str(quad.predicate), spelled, _graph_name(quad)] = None
    return list(found)


def _graph_name(quad: pyoxigraph.Quad) -> str:
    """A graph's id can neither be empty nor hold any script's space."""
    if isinstance(quad.graph_name, pyoxigraph.DefaultGraph) or quad.graph_name.value == BASE:
        return DEFAULT_GRAPH
    return re.sub(r"\s", lambda space: quote(space[0]), str(quad.graph_name))


def _unite(earlier: Resource, graph: Resource) -> None:
    """Loading RDF adds to a graph, as in any store."""
    both = Resource.from_triples(graph.id, sorted({*earlier.triples(), *graph.triples()}))
    graph.properties, graph.others = both.properties, both.others


def _regroup_own_triples(graphs: dict[str, set[str]]) -> None:
    """Turtle has no graphs, but each resource of memgraph's belongs in the one that its IRI names."""
    loose = graphs.get(DEFAULT_GRAPH, set())
    if not any(triple.startswith(f"{ref(PROJECT_GRAPH)} {term(Sys.UUID)} ") for triple in loose):
        return
    loose.difference_update(schema_triples())
    for triple in list(loose):
        subject = triple.partition(" ")[0]
        if _OWN_GRAPH.fullmatch(subject):
            graphs.setdefault(subject, set()).add(triple)
        if _OWN_GRAPH.fullmatch(subject) or _OWN_VERSION.match(subject):
            loose.remove(triple)
    for graph, triples in list(graphs.items()):
        if f"{graph} {term('rdf:type')} {term(LINK)}" in triples:
            link = Resource.from_triples(id_of(graph), triples)
            source = ref(link.text("linkSource"))
            direct = f"{source} <{PREFIXES['mem']}{link.text('linkRelation')}> {ref(link.text('linkTarget'))}"
            graphs.get(source, set()).discard(direct)
            if not link.has("linkInvalidatedAt") and _is_triple(direct):
                triples.add(direct)


def _is_triple(text: str) -> bool:
    try:
        return len(list(pyoxigraph.parse(f"{text} .", RdfFormat.N_TRIPLES))) == 1
    except SyntaxError:
        return False


def _add_own(plan: Plan, resources: list[Resource]) -> None:
    """An export has no earlier versions, so each graph comes in once, with the commit that created it."""
    commits = {resource.id: resource for resource in resources if resource.type == "Commit"}
    undated, first_steps = plan.now("Imported from a memgraph export"), {}
    for commit in sorted(commits.values(), key=lambda commit: commit.time("time") or undated.time, reverse=True):
        step = Step(commit.time("time") or undated.time, commit.text("agent") or UNKNOWN_AGENT, commit.text("message"))
        first_steps.update(dict.fromkeys(commit.texts("wrote"), step._replace(former_id=commit.id)))
    for resource in resources:
        key = f"own {resource.id}"
        what = "links" if resource.type == LINK else "nodes" if is_node(resource) else "other resources"
        if resource.id == PROJECT_GRAPH:
            plan.goal = resource.text("goal")
            for triple in resource.others:
                plan.leave_out("A statement in the graph that describes the project", triple)
        elif resource.id in commits or resource.id == SCHEMA_GRAPH:
            continue
        elif plan.view.get(resource.id) and not plan.knows(key):
            plan.found[what] += 1  # this project is where it came from
        else:
            resource.set("prov:wasGeneratedBy", None)
            plan.add(what, key, [State(resource, first_steps.get(resource.id, undated))])
    if commits:
        plan.remarks.append("Earlier versions are not in this export; `memgraph export --history` has them.")

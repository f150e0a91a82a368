"""Checks a caller's SPARQL before it is run. The checks can themselves crash, so they run in the worker."""

import re

from pyoxigraph import NamedNode, QuerySolutions, Store

from memgraph.errors import InvalidInput, Refused
from memgraph.limits import Limits
from memgraph.storage.ids import random_id
from memgraph.storage.terms import PREFIXES

_FORMER_NAMESPACE = "<https://memory.claude.local/ontology#"
_NOT_CODE = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]|\\.|'(?!''))*+\'\'\'|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+\''''
    r"""|<[^<>"{}|^`\\\s]*+>|\\.|#[^\r\n]*+|[?$]\w++""",
    re.DOTALL,
)
_UPDATE = re.compile(r"(?<![\w:.-])(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD)(?![\w:.-])", re.IGNORECASE)
_DATASET = re.compile(r"(?<![\w:.-])FROM(?![\w:.-])\s*(NAMED(?![\w:.-]))?\s*(<_*>|[\w:.%-]*)", re.IGNORECASE)
_FORM = re.compile(r"(?<![\w:.-])(SELECT|ASK|CONSTRUCT|DESCRIBE)(?![\w:.-])", re.IGNORECASE)
_GRAPH = re.compile(r"(?<![\w:-])(GRAPH|FROM)(?![\w:.-])", re.IGNORECASE)


def prepare(sparql: str, limits: Limits) -> str:
    """The query to run."""
    sparql = sparql.lstrip("\ufeff")
    if fenced := re.fullmatch(r"```[a-zA-Z]*\r?\n(.*)```", sparql.strip(), re.DOTALL):
        sparql = fenced[1]
    sparql = _NOT_CODE.sub(_adopt_namespace, sparql)
    code = _code(sparql)
    depth = deepest = 0
    for bracket in re.findall(r"[(\[{}\])]", code):
        depth += 1 if bracket in "([{" else -1
        deepest = max(deepest, depth)
    limits.check("max_nesting", deepest, "Nesting of the query", "Write it flatter.")
    if update := _UPDATE.search(code):
        raise Refused(
            f"SPARQL here is read-only, and {update[1].upper()} is an update. "
            "Write with graph_batch or the memory_* tools.",
            code="sparql_update",
        )
    _refuse_service(sparql, code)
    return sparql


def _code(sparql: str) -> str:
    """The query with its strings, IRIs, variables and comments blanked out, each place staying where it is."""

    def blank(found: re.Match[str]) -> str:
        if found[0].startswith("<"):
            return f"<{'_' * (len(found[0]) - 2)}>"
        return ("_" if found[0].startswith("\\") else " ") * len(found[0])  # an escape is part of a name

    return _NOT_CODE.sub(blank, sparql)


def looks_into_graphs(sparql: str) -> bool:
    return bool(_GRAPH.search(_code(sparql)))


def own_dataset(sparql: str) -> tuple[list[NamedNode], list[NamedNode]]:
    """The graphs of its FROM and of its FROM NAMED clauses. Raises SyntaxError."""
    code = _code(sparql)
    form = _FORM.search(code)
    prologue = sparql[: form.start()] if form else ""
    default: list[NamedNode] = []
    named: list[NamedNode] = []
    for clause in _DATASET.finditer(code):
        # The parser resolves a prefixed or relative name.
        name = sparql[clause.start(2) : clause.end(2)]
        solutions = Store().query(f"{prologue} SELECT ?g {{ VALUES ?g {{ {name} }} }}", prefixes=PREFIXES)
        assert isinstance(solutions, QuerySolutions)
        (named if clause[1] else default).extend(row[0] for row in solutions if isinstance(row[0], NamedNode))
    return default, named


def _adopt_namespace(match: re.Match[str]) -> str:
    """Saved claude-memory-graph queries declare that server's mem: namespace."""
    return (
        f"<{PREFIXES['mem']}{match[0].removeprefix(_FORMER_NAMESPACE)}"
        if match[0].startswith(_FORMER_NAMESPACE)
        else match[0]
    )


def _refuse_service(sparql: str, code: str) -> None:
    """Oxigraph cannot be told to stay offline, and the keyword hides from word boundaries (`1SERVICEm:q{}`).

    So a copy with every "service" broken up is parsed: names and strings survive that, the keyword does not.
    """
    wedge = f"x{random_id()}"
    disarmed, found = re.subn(r"(?i)(ser)(vice)", rf"\1{wedge}\2", sparql)
    if not found:
        return
    try:
        Store().query(disarmed, prefixes=PREFIXES)
    except SyntaxError as error:
        if re.search(r"(?i)(?<![\w:])\d*service", code):
            raise Refused(
                "SERVICE is refused: queries here never use the network. Query the remote endpoint yourself.",
                code="sparql_service",
            ) from None
        raise syntax_error(error, sparql) from None
    except RuntimeError:
        return  # it parsed; whatever cannot be evaluated is reported when the query itself is run


def evaluation_error(error: RuntimeError) -> InvalidInput:
    if unknown := re.search(r"function (<[^>]*>) is not supported", str(error)):
        return InvalidInput(f"Unknown function {unknown[1]}. Use only SPARQL 1.1 functions.", code="sparql_syntax")
    return InvalidInput(f"The query cannot be evaluated: {error}. Use only SPARQL 1.1.", code="sparql_syntax")


def syntax_error(error: SyntaxError, sparql: str) -> InvalidInput:
    """The parser's own message lists character classes, and its position is often past the fault."""
    code, said = _code(sparql), " ".join(str(error).split())
    declared = {*PREFIXES, *re.findall(r"(?i)\bPREFIX\s+([\w.-]*):", code), "_"}
    unknown = [prefix for prefix in re.findall(r"(?<![\w:.-])([^\W\d][\w-]*+):", code) if prefix not in declared]
    unpaired = [pair for pair in ("{}", "()", "[]") if code.count(pair[0]) != code.count(pair[1])]
    if '"' in code or "'" in code:
        reason = "a quotation mark is not closed on its line"
    elif unknown:
        reason = f"the prefix {unknown[0][:40]}: is not declared. mem, rdf, rdfs, xsd and prov are preloaded"
    elif unpaired:
        reason = "its " + " and ".join(f"{code.count(bracket)} `{bracket}`" for bracket in unpaired[0]) + " do not pair"
    elif not re.search(r"(?i)\b(SELECT|ASK|CONSTRUCT|DESCRIBE)", code):
        reason = "it has no SELECT, ASK, CONSTRUCT or DESCRIBE. For plain words, use memory_search"
    elif place := re.match(r"error at (\d+):(\d+): (.*)", said):
        line = [*sparql.split("\n"), ""][min(int(place[1]) - 1, sparql.count("\n") + 1)]
        near, expected = line[max(int(place[2]) - 30, 0) : int(place[2]) + 10].strip(), place[3].partition(", [")[0]
        reason = f"at line {place[1]}, column {place[2]}, near `{near}`: {expected[:160]}"
    else:
        reason = said[:300]
    return InvalidInput(f"The query is not valid SPARQL: {reason}.", code="sparql_syntax")


def terms_named(sparql: str) -> list[str]:
    """The local names of the query's mem: terms."""
    return list(dict.fromkeys(re.findall(r"(?<![\w:.-])mem:(\w+)", _code(sparql))))

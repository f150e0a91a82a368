import csv
import io
import json

import pytest
from branching import Repository
from pyoxigraph import Store
from scenarios import write_harbour
from support import cli, link, store_resource

from memgraph import InvalidInput, MemgraphError, Memory
from memgraph.limits import Limits
from memgraph.sparql.worker import evaluate

CROSS_JOIN = "{ ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


def test_all_four_forms_follow_the_commits(harbour):
    ada = harbour.recall("Ada").id
    assert harbour.query("ASK { ?s mem:uses ?o }") is False
    link(harbour, "Harbour", "uses", "Redis")
    assert harbour.query("ASK { GRAPH ?g { ?s mem:uses ?o } }") is True
    assert harbour.query("SELECT ?m { ?c a mem:Commit ; mem:agent 'planner' ; mem:message ?m }") == [
        {"m": "Chose polling for the first version"}
    ]
    assert [row.object for row in harbour.query("CONSTRUCT { ?s mem:x ?n } { ?s a mem:Person ; mem:name ?n }")] == [
        "Ada"
    ]
    described = harbour.call("memory_query", {"sparql": f"DESCRIBE <urn:memgraph:{ada}>"}).text
    assert f"{ada[:8]} mem:name Ada" in described
    assert "urn:" not in described
    assert harbour.query(f"SELECT ?n FROM <urn:memgraph:{ada}> {{ ?s mem:name ?n }}") == [{"n": "Ada"}]


def test_a_saved_claude_memory_graph_query(harbour):
    rows = harbour.query(
        """PREFIX mem: <https://memory.claude.local/ontology#>
        SELECT ?name WHERE {
          GRAPH ?links { ?l a mem:CrossLink ; mem:linkRelation "worksOn" ; mem:linkTarget ?p ; mem:linkValidFrom ?t
                         FILTER NOT EXISTS { ?l mem:linkInvalidatedAt ?closed } }
          GRAPH ?g { ?p mem:name ?name } }"""
    )
    assert rows == [{"name": "Harbour"}]


def test_bad_queries_get_a_clear_error_and_the_next_works(harbour, store, web_mock):
    remote = f"PREFIX m: <{web_mock.url}> SELECT * "
    bad = [
        ("INSERT DATA { mem:a mem:b mem:c }", "read-only"),
        (f"LOAD <{web_mock.url}>", "read-only"),
        (remote + "{ SERVICE m:q { ?s ?p ?o } }", "SERVICE is refused"),
        (remote + "{ SERVICESILENTm:q{} }", "SERVICE is refused"),
        (remote + "{ OPTIONAL { ?s ?p 1sErViCe m:q {} } }", "SERVICE is refused"),
        ("SELECT * " + "{" * 5000 + "}" * 5000, "MAX_NESTING"),
        ("ASK { FILTER(" + "1+" * 30_000 + "1) }", "crashed|stopped"),
        (f"SELECT (COUNT(*) AS ?n) {CROSS_JOIN}", "MAX_QUERY_SECONDS"),
        ("SELECT WHERE", "not valid SPARQL"),
    ]
    with Memory(store, limits={"max_query_seconds": 2}) as memory:
        for sparql, said in bad:
            with pytest.raises(MemgraphError, match=said):
                memory.query(sparql)
            assert memory.query('ASK { ?service mem:name "Ada" FILTER(?service != "delete this service {") }')
    assert web_mock.requests == []


def test_the_memory_cap(harbour, store):
    with Memory(store, limits={"max_query_memory_mib": 120, "max_query_seconds": 60}) as memory:
        with pytest.raises(MemgraphError, match="MAX_QUERY_MEMORY_MIB"):
            memory.query(f"SELECT * {CROSS_JOIN} ORDER BY ?l")
        assert memory.query("ASK {}")


def test_the_terminal_prints_w3c_formats(harbour, store):
    name = 'Zoë "Z", 山田'
    store_resource(harbour, "Task", name)
    query = "SELECT ?name { ?t a mem:Task ; mem:name ?name }"
    assert (
        json.loads(cli("query", query, "--format", "json", store=store).stdout)["results"]["bindings"][0]["name"][
            "value"
        ]
        == name
    )
    assert list(csv.reader(io.StringIO(cli("query", "-", "--format", "csv", store=store, stdin=query).stdout))) == [
        ["name"],
        [name],
    ]
    assert cli("query", query, "--format", "tsv", store=store).stdout.startswith("?name\n")


@pytest.mark.parametrize(
    ("sparql", "said"),
    [
        ("SELECT ?n { ?s foaf:name ?n }", "prefix foaf: is not declared"),
        ("SELECT ?n { ?s mem:name ?n", "1 `{` and 0 `}`"),
        ('SELECT ?s { ?s mem:name "Ada }', "quotation mark"),
        ("who works on Harbour", "memory_search"),
        ("SELECT ?n {\n?s mem:name ?n ?s a ?t }", "line 2"),
    ],
)
def test_a_syntax_error_says_what_is_wrong(sparql, said):
    with pytest.raises(InvalidInput) as error:
        evaluate(Store(), {"sparql": sparql}, Limits())
    assert said in str(error.value) and "\\u{" not in str(error.value)


def test_an_empty_answer_names_the_terms_that_nothing_uses(harbour):
    sparql = "```sparql\nSELECT ?n { ?s a mem:Tension ; mem:works_on ?p ; mem:title ?n ; mem:uses ?t }\n```"
    text = str(harbour.call("memory_query", {"sparql": sparql}))
    assert all(advice in text for advice in ('mem:trigger "tension"', "Write mem:worksOn", "Write mem:name"))
    assert "mem:uses" not in text


@pytest.mark.parametrize("variable", ["?service", "?x"])
def test_an_unknown_function_is_not_taken_for_a_damaged_index(harbour, variable):
    project = harbour._session.project
    project.read(lambda index: index.triples.generations.publish(index.catalog))
    with pytest.raises(InvalidInput, match=r"Unknown function <.*#int>"):
        harbour.query(f'SELECT * {{ BIND(xsd:int("1") AS {variable}) }}')
    assert project.read(lambda index: index.triples.generations.published())


def test_an_escape_in_a_name_hides_no_update_and_makes_none(harbour):
    assert harbour.query(r"PREFIX d: <urn:x:> ASK { ?s ?p d:Ctrl\/Alt\/Delete }") is False
    assert harbour.query(r"PREFIX d: <urn:x:> ASK { FILTER(d:a\/from != d:b) ?s a mem:Person }") is True
    with pytest.raises(MemgraphError, match="read-only"):
        harbour.query(r"PREFIX d: <urn:x:> DELETE WHERE { ?s ?p d:Ctrl\/Alt }")


def test_a_triple_of_two_graphs_counts_once_in_the_default_graph(harbour):
    harbour.call("memory_amend_relation", {"relation": "worksOn", "add_verb_forms": ["toils on"]})
    everything = [tuple(row.values()) for row in harbour.query("SELECT ?p ?o { mem:worksOn ?p ?o }")]
    assert len(everything) == len(set(everything)) and "toils on" in dict(map(reversed, everything))

    store = Store()
    store.update("INSERT DATA { GRAPH <urn:x:a> { <urn:s> <urn:p> 1 } GRAPH <urn:x:b> { <urn:s> <urn:p> 1, 2 } }")
    for request, rows in (
        ({"sparql": "PREFIX x: <urn:x:> SELECT * FROM x:a FROM <urn:x:b> { ?s ?p ?o }"}, 2),
        ({"sparql": "SELECT * { ?s ?p ?o }", "default_graphs": ["urn:x:a", "urn:x:b", "urn:x:a"]}, 2),
        ({"sparql": "SELECT * FROM <urn:x:a> FROM NAMED <urn:x:b> { GRAPH ?g { ?s ?p ?o } }"}, 2),
        ({"sparql": "SELECT * FROM NAMED <urn:x:b> { ?s ?p ?o }"}, 0),
    ):
        assert len(evaluate(store, request, Limits())["rows"]) == rows, request


def test_parallel_links_give_one_direct_triple_and_stay_whole_in_their_graphs(repository):
    def linking(**dates):
        ends = {"source_name": "Harbour", "relation": "uses", "target_name": "Redis"}
        return lambda memory: memory.call("memory_link", {**ends, "metadata": dates})

    branches = Repository(repository)
    with branches.memory as memory:
        write_harbour(memory)
        branches.diverge(linking(), linking(linkValidFrom="2020-01-01", linkValidUntil="2999-01-01"))
        assert len(memory.query("SELECT * { ?s mem:uses ?o }")) == 1
        assert len(memory.query("SELECT * { GRAPH ?g { ?s mem:uses ?o } }")) == 2

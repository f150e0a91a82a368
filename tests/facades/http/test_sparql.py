import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from rdflib.query import Result
from serving import http, served
from support import commit_files, store_resource

from memgraph.facades.http.negotiation import preferred
from memgraph.limits import Limits

MEM = rdflib.Namespace("urn:memgraph:ns:")
NAME = 'Zoë "東京" <&>, +50%'
PEOPLE = "SELECT ?name WHERE { ?p a mem:Person ; mem:name ?name } ORDER BY ?name"
GRAPH = "CONSTRUCT { ?p mem:name ?name } WHERE { ?p a mem:Person ; mem:name ?name }"


@pytest.fixture
def client(url, harbour):
    store_resource(harbour, "Person", NAME)
    with http(url, "reader-token") as client:
        yield client


def names(reply):
    assert reply.status_code == 200, reply.text
    return [row["name"]["value"] for row in reply.json()["results"]["bindings"]]


def test_rdflib_uses_it_as_a_store(url, client):
    bearer = {"headers": {"Authorization": "Bearer reader-token"}}
    for options in (
        {"auth": ("anyone", "reader-token")},
        bearer | {"method": "POST", "returnFormat": "json"},
        bearer | {"method": "POST_FORM"},
    ):
        store = SPARQLStore(f"{url}/sparql", **options)
        graph = rdflib.Graph(store, identifier=rdflib.graph.DATASET_DEFAULT_GRAPH_ID)
        assert [str(row.name) for row in graph.query(PEOPLE)] == ["Ada", NAME]
        for whole in (store, rdflib.Graph(store), rdflib.Dataset(store)):
            assert len(whole.query(PEOPLE)) == 2
        ada = graph.value(predicate=MEM.name, object=rdflib.Literal("Ada"))
        assert (ada, MEM.worksOn, None) in graph
        assert graph.query("ASK { ?p mem:worksOn ?x }").askAnswer
        assert {str(name) for _, _, name in graph.query(GRAPH)} == {"Ada", NAME}
        own = rdflib.Graph(store, identifier=ada)
        assert set(own.objects(None, MEM.name)) == {rdflib.Literal("Ada")}
        assert 0 < len(own) < len(graph)
        assert ada in set(store.contexts())


def test_control_characters_do_not_break_an_answer_in_xml(url, client, harbour):
    store_resource(harbour, "Task", "Build", log="\x1b[31mfailed\r\nagain")
    store = SPARQLStore(f"{url}/sparql", auth=("anyone", "reader-token"))
    assert [str(row.log) for row in store.query("SELECT ?log { ?task mem:log ?log }")] == ["\ufffd[31mfailed\r\nagain"]


def test_the_three_ways_to_ask_and_every_format(client):
    direct = {"Content-Type": "application/sparql-query; charset=utf-8"}
    for reply in (
        client.get("/sparql", params={"query": PEOPLE}),
        client.get("/sparql", params={"query": PEOPLE + " #" + "é" * 9_000}),
        client.post("/sparql", data={"query": PEOPLE}),
        client.post("/sparql", content="\ufeff" + PEOPLE, headers=direct),
    ):
        assert names(reply) == ["Ada", NAME]
    results = ["application/sparql-results+json", "application/sparql-results+xml", "text/csv"]
    for media_type in [*results, "text/tab-separated-values"]:
        reply = client.get("/sparql", params={"query": PEOPLE}, headers={"Accept": media_type})
        assert reply.headers["content-type"].startswith(media_type)
        source = rdflib.parser.BytesIO(reply.content)
        assert [str(row[0]) for row in Result.parse(source, content_type=media_type)] == ["Ada", NAME]
    for media_type in ("text/turtle", "application/n-triples", "application/ld+json", "application/rdf+xml"):
        reply = client.get("/sparql", params={"query": GRAPH}, headers={"Accept": f"image/png, {media_type};q=0.5"})
        assert reply.headers["content-type"].startswith(media_type)
        assert set(map(str, rdflib.Graph().parse(data=reply.text, format=media_type).objects())) == {"Ada", NAME}
    assert client.get("/sparql", params={"query": GRAPH}, headers={"Accept": "text/csv"}).status_code == 406
    assert client.get("/sparql", params={"query": PEOPLE}, headers={"Accept": "text/turtle"}).status_code == 406


def test_the_dataset_and_the_project_can_be_chosen(client):
    ada = client.get("/sparql", params={"query": 'SELECT ?name { ?name mem:name "Ada" }'})
    in_graphs = "SELECT ?name { GRAPH ?g { ?p mem:name ?name } }"
    assert names(client.get("/sparql", params={"query": in_graphs, "named-graph-uri": names(ada)})) == ["Ada"]
    assert names(client.get("/sparql", params={"query": in_graphs, "default-graph-uri": names(ada)})) == []
    assert client.get("/sparql", params={"query": PEOPLE, "default-graph-uri": "not an iri"}).status_code == 400
    assert client.post("/sparql", data={"query": PEOPLE, "project": "mispelt"}).status_code == 404


def test_it_is_read_only_offline_and_bounded(harbour, store):
    before = commit_files(store)
    with served(store, limits=Limits(max_query_seconds=1)) as url, http(url) as client:
        for fields, complaint in (
            ({"update": "DROP ALL"}, "read-only"),
            ({"query": "INSERT DATA { mem:a mem:b mem:c }"}, "read-only"),
            ({"query": f"ASK {{ SERVICE <{url}/sparql> {{ }} }}"}, "SERVICE is refused"),
            ({"query": "SELEKT"}, "not valid SPARQL"),
            ({}, "exactly one query"),
            ({"query": [PEOPLE, PEOPLE]}, "exactly one query"),
            ({"query": "ASK {} #" + "x" * 70_000}, "MEMGRAPH_MAX_QUERY_BYTES"),
        ):
            reply = client.post("/sparql", data=fields or {"other": "x"})
            assert (reply.status_code, complaint in reply.text) == (400, True), reply.text
        endless = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
        stopped = client.post("/sparql", data={"query": endless})
        assert stopped.status_code == 500 and "QUERY_SECONDS" in stopped.text
        update = {"Content-Type": "application/sparql-update"}
        assert client.post("/sparql", content="DROP ALL", headers=update).status_code == 400
        assert client.post("/sparql", json={"query": PEOPLE}).status_code == 415
        assert client.put("/sparql").status_code == 405
        assert names(client.get("/sparql", params={"query": PEOPLE})) == ["Ada"]
    assert commit_files(store) == before


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("", "a/x"),
        ("B/Y, a/x", "b/y"),
        ("a/x;q=0.2, b/*;q=0.3", "b/y"),
        ("*/*, a/x;q=0", "b/y"),
        ("*/*, b/y", "b/y"),
        ("text/html, *; q=.2", "a/x"),
        ("b/y;q=high", "b/y"),
        ("c/z", None),
    ],
)
def test_negotiation(accept, chosen):
    assert preferred(accept, ["a/x", "b/y"]) == chosen

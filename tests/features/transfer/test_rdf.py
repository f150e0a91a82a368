import json
import socket

import pytest
from features.transfer.sources import assert_adds_nothing, command, report, run_import

from memgraph.errors import InvalidInput

TURTLE = """@prefix : <http://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:kiln :heat "01200"^^xsd:int ; :label "Ofen"@DE-at ; :part [ :made "brick" ], [ :made "brick" ] ; :steps (1 1 1) .
"""
JSON_LD = {
    "@context": {"@vocab": "http://example.org/"},
    "@id": "http://example.org/kiln",
    "steps": {"@list": [1, 1, 1]},
    "part": [{"made": "brick"}, {"made": "brick"}],
    "label": {"@value": "Ofen", "@language": "de-AT"},
    "heat": 1200,
}


def rows(store, sparql):
    return command(store, "query", f"PREFIX : <http://example.org/> {sparql}", "--format", "csv").split()[1:]


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_sparql_sees_all_of_it_and_another_syntax_adds_nothing(store, tmp_path):
    assert report(store, saved(tmp_path, "a.ttl", TURTLE))["details"] == {"statements": 13}
    count = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o FILTER STRSTARTS(STR(?p), 'http://example.org/') }"
    assert rows(store, count) == ["7"]
    exported = command(store, "export")
    assert "_:" not in exported and '"1200"^^<http://www.w3.org/2001/XMLSchema#integer>' in exported
    assert_adds_nothing(store, saved(tmp_path, "b.json", json.dumps(JSON_LD)))
    assert "0 damaged" in command(store, "check")


def test_graph_names_are_kept_and_a_second_file_adds_to_them(store, tmp_path):
    prefix = "@prefix : <http://example.org/> . "
    run_import(store, saved(tmp_path, "a.trig", prefix + ":g { :g a :Graph . :a :p 1 } _:x { :a :p 2 } :a :p <near> ."))
    run_import(
        store, saved(tmp_path, "b.nq", '<http://example.org/a> <http://example.org/p> "3" <http://example.org/g> .')
    )
    assert rows(store, "SELECT ?o { GRAPH :g { :a :p ?o } } ORDER BY STR(?o)") == ["1", "3"]
    assert command(store, "export").count("<http://example.org/p>") == 4


def test_a_statement_about_a_statement_is_reported(store, tmp_path):
    done = report(store, saved(tmp_path, "a.ttl", "@prefix : <http://example.org/> . :a :says <<( :b :c :d )>>, 1 ."))
    assert done["details"] == {"statements": 1} and len(done["left_out"]) == 1


def test_a_remote_context_is_not_fetched(store, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        document = JSON_LD | {"@context": f"http://127.0.0.1:{server.getsockname()[1]}/context"}
        with pytest.raises(InvalidInput, match="uses no network"):
            run_import(store, saved(tmp_path, "a.jsonld", json.dumps(document)))
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("name", "text"), [("a.ttl", TURTLE), ("a.jsonld", json.dumps(JSON_LD))])
def test_a_truncated_file_is_refused(store, tmp_path, name, text):
    with pytest.raises(InvalidInput, match="cut short"):
        run_import(store, saved(tmp_path, name, text[:-20]))
    assert not store.exists()


def test_statements_in_memgraphs_own_terms_harm_nothing(store, tmp_path, harbour):
    text = """@prefix : <http://example.org/> . @prefix mem: <urn:memgraph:ns:> . @prefix sys: <urn:memgraph:sys:> .
    :a sys:format "9.0" ; a mem:Decision ; mem:name "" .
    :link { :link a mem:CrossLink } :commit { :commit a mem:Commit } :node { :node mem:name "Foreign" . :b mem:why "" }
    <urn:memgraph:> { :a :p 1 } <http://example.org/a\u00a0b> { :a :p 2 } <urn:memgraph:project> { :a :p 3 }"""
    assert len(report(store, saved(tmp_path, "a.trig", text))["left_out"]) == 2
    assert harbour.recall("Ada")["links"] and command(store, "export").count("<http://example.org/p>") == 2
    for arguments in (["log"], ["reflect"], ["export", "--format", "mermaid"], ["check"]):
        assert command(store, *arguments)


def test_the_report_names_each_respelled_literal(store, tmp_path):
    text = TURTLE + ':kiln :shelves 4 ; :number "007"^^xsd:int .'
    [changes] = report(store, saved(tmp_path, "a.ttl", text))["adjusted"].values()
    assert sorted(changes) == ['"007"^^xsd:int became "7"^^xsd:integer', '"01200"^^xsd:int became "1200"^^xsd:integer']

"""What people type finds what was stored, and the decision to speak follows it."""

import socket

import pytest
from support import cli, store_resource

from benchmarks import labelled
from memgraph import Memory
from memgraph.search.filters import EVERYTHING
from memgraph.search.learned import weigh

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"


def first(memory, text):
    return [hit.name for hit in memory.search(text, 1)]


def injected(memory, prompt):
    return [entry["name"] for entry in memory.call("memory_prime", {"prompt": prompt}).memories]


def fill(memory, texts):
    for name, text in texts.items():
        store_resource(memory, "Concept", name, description=text)


def test_what_is_typed_finds_what_was_stored(memory):
    typed_for = {
        "computeInvoiceTotal": ["invoice total", "compute_invoice_total", "computeinvoicetotal"],
        "load_user_settings": ["loadUserSettings", "LOAD_USER_SETTINGS", "setting"],
        "OAuth2": ["oauth", "oauth2", "OAuth 2"],
        "parseHTTPResponse": ["http", "responses"],
        HASH: [HASH[:6], HASH[:7], HASH[:12], HASH],
        "c0ffee1": ["c0ffee1" + HASH[7:]],
        "Платёжный шлюз": ["платежный", "платежного"],
        "Łodzi": ["lodzi"],
        "Søren": ["soren"],
        "Işık": ["isik", "IŞIK"],
        "تَعَطَّلَ": ["تعطل"],
        "Ελλάδα": ["ελλαδα"],
        "Die Zahlungsabwicklung ist nicht erreichbar": ["Abwicklung", "Zahlungen"],
        "ระบบชำระเงินล่ม": ["ชำระเงิน", "ล่"],
    }
    fill(memory, {f"Note {chr(65 + place) * 2}": stored for place, stored in enumerate(typed_for)})
    for place, forms in enumerate(typed_for.values()):
        assert {form: first(memory, form) for form in forms} == {f: [f"Note {chr(65 + place) * 2}"] for f in forms}


def test_an_id_or_an_imported_slug_comes_first(memory, store):
    wanted = store_resource(memory, "Concept", "Quiet").id
    fill(memory, {"Loud": f"See {wanted[:8]} and {wanted[:8]}"})
    assert first(memory, wanted[:8]) == first(memory, wanted) == ["Quiet"]
    if (sample := labelled.DATA / "stores" / "hypergraph").exists():
        cli("import", str(sample), store=store)
        [hit] = memory.search("civic-pond-0576", 1)
        assert hit.id == memory.recall("civic-pond-0576").id


NOTES = {
    "Order of steps": "Filtering happens before rendering",
    "Startup": "load_settings reads the YAML file and applies environment overrides",
    "Invoices are immutable": "A mistake is corrected with a credit note",
    "Continue on error": "The importer skips rows that it cannot parse",
}


def test_the_hook_speaks_on_other_forms_of_the_words_and_is_otherwise_silent(memory):
    fill(memory, NOTES)
    assert injected(memory, "Do we filter before we render?") == ["Order of steps"]
    assert injected(memory, "what does load_settings do") == ["Startup"]
    pasted = "\n".join(f"worker {n} finished shard alpha{n} with checksum beta{n}" for n in range(30))
    assert injected(memory, f"{pasted}\nAre invoices immutable?") == ["Invoices are immutable"]
    for prompt in ("ok, continue", "Write a file with a poem about a mistake", "What is the capital of Peru?", ""):
        assert injected(memory, prompt) == []


def test_a_node_is_near_a_prompt_even_if_another_is_better(memory, store):
    fill(memory, NOTES | {"Invoices are numbered": "Immutable invoices get gapless numbers"})
    with labelled.opened(store, False) as session:
        _, near = session.read(lambda view: weigh(view, "Are invoices immutable?", None, EVERYTHING))
    names = [node.name for node in near]
    assert "Invoices are numbered" in names
    assert "Startup" not in names


def test_a_dead_end_is_known_in_other_forms_of_its_words(memory):
    impact = {"target": "NEW previews", "dead_end": "Clustering and buffering made previews slower"}
    memory.call("state_record", {"title": "A trial", "impacts": [impact]})
    assert "Dead end" in memory.call("state_record", {"title": "Cluster and buffer", "none": "a plan"}).text
    assert "Dead end" not in memory.call("state_record", {"title": "Rename the button", "none": "a plan"}).text


def test_a_hook_uses_the_model_on_disk_for_nodes_that_have_no_vectors_yet(memory, hook, model, monkeypatch):
    fill(memory, NOTES | {"The car would not start": "The engine is dead on cold mornings"})
    prompt = "Why won't the automobile start when it is freezing?"
    assert hook("UserPromptSubmit", prompt=prompt) == ""
    for name, value in (model | {"MEMGRAPH_HOOK_SECONDS": "60"}).items():
        monkeypatch.setenv(name, value)
    assert "The car would not start" in hook("UserPromptSubmit", prompt=prompt)


def test_a_hook_on_a_large_project_reads_only_its_candidates_vectors(memory, store, model, monkeypatch):
    from memgraph.runtime import embeddings, runner

    fill(memory, NOTES)
    prompt = {"prompt": "Can I edit an invoice that has an error?"}
    with Memory(store, options=model) as embedded:
        embedded.call("graph_backfill_embeddings")
        [expected] = embedded.call("memory_prime", prompt).memories
    monkeypatch.setattr(embeddings, "_MOST_LOADED_IN_A_HURRY", 0)
    monkeypatch.setenv("MEMGRAPH_EMBEDDING_MODEL", model["MEMGRAPH_EMBEDDING_MODEL"])
    with labelled.Session(labelled.Settings(store, options=model)) as session:
        embeddings.embeddings_of(session).in_a_hurry = True
        answer = runner.call(session, "memory_prime", prompt)
    assert answer["memories"][0]["id"] == expected["id"]
    assert all(candidate["terms"] for candidate in answer["candidates"])


@pytest.mark.parametrize(
    ("name", "files", "usage"),
    [
        ("mine", {}, ("mean", "", "")),
        ("e5-small-v2", {}, ("mean", "query: ", "passage: ")),
        ("mine", {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'}, ("cls", "", "")),
        ("mine", {"config_sentence_transformers.json": '\ufeff{"prompts": {"query": "Q: "}}'}, ("mean", "Q: ", "")),
    ],
)
def test_a_model_is_used_as_it_was_trained(tmp_path, name, files, usage):
    module = pytest.importorskip("memgraph.search.embeddings.model")
    for file, text in ({"tokenizer.json": "{}", "model.onnx": ""} | files).items():
        (tmp_path / name / file).parent.mkdir(exist_ok=True)
        (tmp_path / name / file).write_text(text, encoding="utf-8")
    assert module.usage_of(module.in_folder(tmp_path / name)) == usage


def test_a_model_that_finds_everything_alike_is_put_on_the_usual_scale(model):
    from pathlib import Path

    import numpy as np

    from memgraph.search.embeddings.calibration import calibrate
    from memgraph.search.embeddings.model import Model, in_folder, unit

    usual = Model(in_folder(Path(model["MEMGRAPH_EMBEDDING_MODEL"])))

    def crowded(text):
        return unit(np.append(usual.embed(text), 2.0))

    calibration = calibrate(crowded)
    assert not calibration.is_multilingual
    for one, other in (("Taxes are due", "Simmer the lentils"), ("The car is broken", "The automobile has a fault")):
        assert crowded(one) @ crowded(other) > 0.75
        expected = usual.embed(one) @ usual.embed(other)
        assert calibration.scale(crowded(one) @ crowded(other)) == pytest.approx(expected, abs=0.03)


def test_init_says_so_when_the_model_cannot_be_fetched(model, tmp_path):
    offline = {"MEMGRAPH_EMBEDDINGS": "auto", "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    (folder := tmp_path / "project").mkdir()
    said = cli("init", str(folder), env=offline).stdout
    assert "is unavailable" in said and "by keyword only" in said
    assert "model" not in cli("init", str(folder), env=model).stdout.replace(str(tmp_path), "")


def test_init_gives_up_at_once_if_the_hub_cannot_be_reached(model, tmp_path):
    (folder := tmp_path / "project").mkdir()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        hub |= {"MEMGRAPH_EMBEDDINGS": "auto", "HF_HUB_OFFLINE": "0", "HF_HOME": str(tmp_path / "hub")}
        done = cli("init", str(folder), env=hub)
    assert "refused" in done.stdout and "by keyword only" in done.stdout
    assert "Retrying" not in done.stderr


def test_a_note_in_another_language_does_not_match_every_english_query(memory):
    fill(memory, NOTES | {"Bericht": "Die Konfiguration der Installation ist nicht dokumentiert"})
    fill(memory, {f"Filler {letter * 2}": f"Weekly {letter * 4} notes" for letter in "bcdefghjklmnpqruvwxy"})
    assert first(memory, "filter mutation") == ["Order of steps"]
    assert first(memory, "Dokumentation") == ["Bericht"]


def test_two_versions_of_a_statement_come_together_unless_the_prompt_tells_them_apart(memory):
    early = "Pyright is restarted after 200 requests, because it leaks memory."
    late = "Pyright is restarted after 500 requests, because it leaks memory on large files."
    for text in (early, late, "Pyright needs node 18 on the PATH", "The ferry leaves at noon"):
        memory.remember(text)
    said = memory.call("memory_prime", {"prompt": "When is pyright restarted?"}).text
    assert early in said and late in said
    assert len(injected(memory, "Why is pyright restarted after 500 requests?")) == 1

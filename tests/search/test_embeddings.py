import json
import shutil
import socket
import subprocess
import sys
import threading
import time

import anyio
import pytest
from support import cli, concept, connect, mcp_client, store_resource, text_of

from memgraph import Memory
from memgraph.errors import Refused
from memgraph.features.memory import reviews as paraphrases
from memgraph.runtime import embeddings

QUESTION = "automobile trouble"
CAR = "The car engine would not start this morning"
RETRIES = "Failed jobs are retried with exponentially growing delays to keep the broker from being overloaded"
PARAPHRASE = "A job that fails is tried again after waits that grow exponentially, which spares the broker an overload"


@pytest.fixture
def notes(memory, store):
    for name, text in {"Garage": CAR, "Recipe": "Simmer the lentils with cumin", "Budget": "Taxes are due"}.items():
        store_resource(memory, "Concept", name, description=text)
    return store


@pytest.fixture
def embedded(notes, model):
    with Memory(notes, options=model) as memory:
        assert memory.call("graph_backfill_embeddings").embedded == 3
        yield memory


def names(memory, text=QUESTION, **filters):
    return [hit.name for hit in memory.search(text, **filters)]


def eventually(check):
    deadline = time.monotonic() + 120
    while not (value := check()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def add(memory, title, text, dry_run=False, **more):
    steps = [concept(title, "decision", text, **more), connect("$0.id", "Budget", "affects")]
    return memory.batch(steps, "Decided", dry_run=dry_run)


def test_meaning_finds_what_words_miss(memory, embedded, notes, model):
    assert names(memory) == []
    assert names(embedded)[0] == "Garage"
    assert names(embedded, "photosynthesis") == []
    assert "Garage" in str(embedded.call("graph_understand", {"task": QUESTION}))
    assert cli("search", QUESTION, store=notes, env=model).stdout.startswith("Garage")
    assert embedded.call("graph_backfill_embeddings").processed == 0


def test_filters_apply_before_the_nearest_are_chosen(embedded):
    store_resource(embedded, "Person", "Mo", description="A mechanic")
    assert names(embedded, model="Person", limit=1) == ["Mo"]


def test_vectors_follow_another_writer(memory, embedded):
    store_resource(memory, "Concept", "Recipe", description="The truck broke down on the motorway")
    memory.call("memory_forget", {"model": "Concept", "name": "Garage", "reason": "Sold"})
    assert names(embedded)[0] == "Recipe"
    assert "Garage" not in names(embedded)
    stats = embedded.call("graph_embedding_stats")
    assert (stats.nodes, stats.embedded, stats.pending, stats.dimensions) == (2, 2, 0, 384)


def test_erasing_purges_the_vectors(embedded, notes):
    [before] = notes.glob("default/.cache/index-*/vectors-*.db")
    cli("erase", "Garage", "--yes", store=notes)
    assert not before.exists()
    assert "Garage" not in names(embedded)
    assert embedded.call("graph_embedding_stats").embedded == 2


def test_a_damaged_vector_file_is_made_again(embedded, notes, model):
    embedded.close()
    [file] = notes.glob("default/.cache/index-*/vectors-*.db")
    file.write_bytes(b"not a database" * 500)
    with Memory(notes, options=model) as memory:
        assert names(memory)[0] == "Garage"
    assert file.read_bytes().startswith(b"SQLite")


def test_another_model_keeps_vectors_of_its_own(embedded, notes, model, tmp_path):
    folder = shutil.copytree(model["MEMGRAPH_EMBEDDING_MODEL"], tmp_path / "my model")
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokenizer["normalizer"]["lowercase"] = False
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-16")
    with Memory(notes, options=model | {"MEMGRAPH_EMBEDDING_MODEL": str(folder)}) as memory:
        assert memory.call("graph_backfill_embeddings").processed == 3
    assert len(list(notes.glob("default/.cache/index-*/vectors-*.db"))) == 2


def test_the_unique_gate_sees_a_paraphrase(memory, embedded):
    add(embedded, "Back off on failure", RETRIES)
    assert not add(memory, "Back off after failures", PARAPHRASE, dry_run=True).commit
    with pytest.raises(Refused, match=r"Unique.*Back off on failure"):
        add(embedded, "Back off after failures", PARAPHRASE)
    assert not add(embedded, "Audit trail", "Failed jobs are written to the audit log with their stack trace").warnings
    assert add(embedded, "Never back off on failure", RETRIES.replace("are retried", "are never retried")).commit
    assert add(embedded, "Back off after failures", PARAPHRASE, skipDuplicateCheck=True).commit


def test_a_large_project_hears_of_a_paraphrase_later(embedded, monkeypatch):
    monkeypatch.setattr(paraphrases, "_MOST_VECTORS", 0)
    add(embedded, "Back off on failure", RETRIES)
    add(embedded, "Back off after failures", PARAPHRASE)
    [notice] = eventually(lambda: embedded.recall("Budget").notices)
    assert "Back off after failures" in notice
    assert "says the same as Back off on failure" in notice


def test_a_write_goes_on_without_a_model_that_hangs(embedded, monkeypatch):
    from memgraph.search.embeddings.model import Model

    add(embedded, "Back off on failure", RETRIES)
    embedded.call(
        "state_record", {"title": "A trial", "impacts": [{"target": "NEW queue", "dead_end": "Polling is slow"}]}
    )
    embedded.call("graph_backfill_embeddings")
    released, embed = threading.Event(), Model.embed
    monkeypatch.setattr(embeddings, "_WRITE_SECONDS", 0.01)
    monkeypatch.setattr(Model, "embed", lambda self, text: released.wait() and embed(self, text))
    try:
        assert add(embedded, "Back off after failures", PARAPHRASE).commit
        assert "Dead end" in embedded.call("state_record", {"title": "Slow polling", "none": "a plan"}).text
    finally:
        released.set()
    [notice] = eventually(lambda: embedded.recall("Budget").notices)
    assert "says the same as Back off on failure" in notice


def test_the_guard_goes_by_words_when_comparing_tokens_takes_too_long(embedded, monkeypatch):
    from memgraph.search.embeddings.model import Model

    embedded.call(
        "state_record", {"title": "A trial", "impacts": [{"target": "NEW queue", "dead_end": "Polling is slow"}]}
    )
    embedded.call("graph_backfill_embeddings")
    asked, released, embed_tokens = threading.Event(), threading.Event(), Model.embed_tokens

    def hang(self, text):
        asked.set()
        released.wait()
        return embed_tokens(self, text)

    monkeypatch.setattr(embeddings, "_WRITE_SECONDS", 2)
    monkeypatch.setattr(Model, "embed_tokens", hang)
    try:
        assert "Dead end" in embedded.call("state_record", {"title": "Slow polling", "none": "a plan"}).text
        assert asked.is_set()
    finally:
        released.set()


@pytest.mark.parametrize("writing", [True, False])
def test_a_failing_model_loses_nothing_and_is_reported_once(memory, embedded, monkeypatch, writing):
    from memgraph.search.embeddings.model import Model

    def fail(self, text):
        raise RuntimeError("out of memory")

    if not writing:
        add(memory, "Back off on failure", RETRIES)
        embedded.call("graph_backfill_embeddings")
    monkeypatch.setattr(Model, "embed", fail)
    if writing:
        add(embedded, "Back off on failure", RETRIES)
    first, second = (str(embedded.call("memory_search", {"text": "broker"})) for _ in range(2))
    assert "Back off on failure" in first
    assert "keyword only" in first
    assert "out of memory" in first
    assert "keyword only" not in second


@pytest.mark.parametrize("damage", ["missing", "empty", "cut short"])
def test_a_bad_model_folder_is_explained(notes, model, tmp_path, damage):
    folder = tmp_path / "model"
    if damage == "empty":
        folder.mkdir()
    elif damage == "cut short":
        shutil.copytree(model["MEMGRAPH_EMBEDDING_MODEL"], folder)
        (folder / "onnx" / "model_quantized.onnx").write_bytes(b"\x08\x07\x12")
    with Memory(notes, options=model | {"MEMGRAPH_EMBEDDING_MODEL": str(folder)}) as memory:
        result = memory.call("graph_backfill_embeddings")
        assert not result.available
        assert "MEMGRAPH_EMBEDDING_MODEL" in str(result)
        assert memory.call("memory_search", {"text": "lentils"}).hits[0].name == "Recipe"


def run_program(store, *arguments, before):
    code = f"import sys, atexit\n{before}\nfrom memgraph.app.main import main\nmain()"
    command = [sys.executable, "-c", code, "--store", str(store), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_without_the_extra_the_terminal_says_so_once(notes, monkeypatch):
    monkeypatch.delenv("MEMGRAPH_EMBEDDINGS")
    first, second = (run_program(notes, "search", "lentils", before="sys.modules['onnxruntime'] = None") for _ in "12")
    assert first.stdout.startswith("Recipe")
    assert "memgraph-memory[embeddings]" in first.stderr
    assert not second.stderr


def test_recall_and_writes_load_no_model(embedded, notes, model, monkeypatch):
    for name, value in model.items():
        monkeypatch.setenv(name, value)
    write = json.dumps({"model": "Concept", "properties": {"name": "Retries", "description": RETRIES}})
    report = "atexit.register(lambda: print('onnxruntime' in sys.modules))"
    for arguments in (["recall", "Garage"], ["call", "memory_store_resource", write]):
        assert run_program(notes, *arguments, before=report).stdout.endswith("False\n")


def test_a_server_catches_up_unasked(notes, model):
    async def use():
        async with mcp_client(notes, env=model) as client:
            assert "keyword only" in await text_of(client, "memory_search", {"text": "lentils"})
            with anyio.fail_after(120):
                while not list(notes.glob("default/.cache/index-*/vectors-*.db")):
                    await anyio.sleep(0.1)
            assert (await text_of(client, "graph_semantic_search", {"query": QUESTION})).startswith("Garage")

    anyio.run(use)


def test_a_silent_hub_holds_up_nothing(notes, model):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        asked = []
        threading.Thread(target=lambda: asked.append(hub.accept()[0]), daemon=True).start()
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        env = {"MEMGRAPH_EMBEDDINGS": "on", "HF_ENDPOINT": address, "HF_HOME": str(notes.parent / "hub")}

        async def use():
            async with mcp_client(notes, env=env | {"NO_PROXY": "127.0.0.1", "HF_HUB_ETAG_TIMEOUT": "600"}) as client:
                await text_of(client, "memory_search", {"text": "lentils"})
                with anyio.fail_after(120):
                    while not asked:
                        await anyio.sleep(0.1)
                    await text_of(client, "memory_store_resource", {"model": "Person", "properties": {"name": "Mo"}})
                    assert (await text_of(client, "memory_search", {"text": "mo"})).startswith("Mo ")

        anyio.run(use)
        asked[0].close()


def test_gibberish_finds_nothing(embedded):
    add(embedded, "Passkey prompt after login", "Nineteen percent enrolled when asked once.")
    embedded.call("graph_backfill_embeddings")
    assert embedded.search("asdfgh qwerty") == []

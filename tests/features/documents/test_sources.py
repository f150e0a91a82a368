import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import commit_files, step, symlink

from benchmarks.long_source import read_long_source
from memgraph import Memory
from memgraph.errors import InvalidInput, MemgraphError, NotFound, Refused
from memgraph.features.documents import sources
from memgraph.limits import Limits
from memgraph.storage import locks

RUSSIAN = "В полдень очередь остановилась, и никто не знал почему. К часу дня она опустела сама.\n" * 4
JAPANESE = "正午にキューが止まりました。誰も理由を知りませんでした。一時までには空になっていました。\n" * 4
FRENCH = "À midi, la file s'est arrêtée. “Déjà vu”, dit-elle.\r\n"


def passages(memory, source):
    return [passage.content for passage in memory.call("source_export", {"sourceId": source}).passages]


def test_chars_outrank_lines_which_outrank_until(run):
    run("source_load", title="Log", content="ab\r\ncd\ref\n\r\ngh END ij")
    assert run("source_position", sourceId="Log").status == "pending"
    ways = [{"chars": 1, "lines": 2}, {"lines": 2, "until": "b"}, {"until": "\n\n"}, {"until": "END"}, {"until": "?"}]
    read = [run("source_read", sourceId="log", **way) for way in ways]
    assert [result.content for result in read] == ["a", "b\r\ncd\r", "ef\n\r\n", "gh END", " ij"]
    assert [result.done for result in read] == [False] * 4 + [True] and "did not occur" in str(read[-1])
    assert run("source_read", sourceId="Log").commit is None
    assert run("source_list").sources[0].status == "completed"


@settings(max_examples=12)
@given(
    text=st.text(st.sampled_from('ab\r\n\x00\x85\u2028"\\é😀\u0301\ufeff'), min_size=1, max_size=30),
    ways=st.lists(st.sampled_from([{"chars": 7}, {"lines": 2}, {"until": "ab"}, {"until": "a\n"}]), min_size=1),
)
def test_any_text_comes_back_whatever_the_chunks(memory, monkeypatch, text, ways):
    monkeypatch.setattr(sources, "CHUNK_LENGTH", 3)
    source = memory.call("source_load", {"title": "Anything", "content": text}).sourceId
    reads = [step("source_read", sourceId=source, **way) for way in [*ways, {"chars": 30}]]
    results = memory.batch(reads, "Read it").results
    assert "".join(passages(memory, source)) == text
    for way, result in zip(ways, results, strict=False):
        if "lines" in way and not result.done:
            assert len(result.content.encode().splitlines()) == 2
            assert not (result.content.endswith("\r") and text[result.position] == "\n")


def test_a_read_is_one_small_commit_and_a_failed_batch_moves_nothing(harbour, run, store):
    run("source_load", title="Long", content="word " * 40_000)
    with pytest.raises(NotFound):
        harbour.batch([step("source_read", sourceId="Long"), step("doc_read", nodeId="Missing")], "Fail")
    before = commit_files(store)
    assert run("source_read", sourceId="Long").position == 2_000
    [added] = {*commit_files(store)} - {*before}
    assert added.stat().st_size < 15_000
    assert "doc_read" in str(run("source_read", sourceId="Long", chars=20_000)).splitlines()[1]


def test_a_passage_stops_at_the_field_limit(store):
    with Memory(store, limits={"max_field_bytes": 100}) as memory:
        memory.call("source_load", {"title": "Wide", "content": "語" * 90})
        result = memory.call("source_read", {"sourceId": "Wide", "lines": 1})
        assert result.content == "語" * 33 and "MAX_FIELD_BYTES" in str(result)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((FRENCH, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "utf-16-le"),
        (JAPANESE, "shift_jis"),
    ],
    ids=lambda value: value[:9],
)
def test_ordinary_encodings_are_read(memory, text, encoding):
    Path("a text.txt").write_bytes(text.encode(encoding))
    memory.call("source_load", {"title": "Text", "filePath": "a text.txt"})
    assert memory.call("source_read", {"sourceId": "Text"}).content == text


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"%PDF-1.4\nall ASCII", "'given' is a binary file"),
        (bytes(range(256)) * 4, "'given' is a binary file"),
        (bytes(range(1, 256)) * 4, "'given' is a binary file"),
        (RUSSIAN.rstrip(" .\n").encode()[:-1], "not valid utf-8 at byte"),
        (b"", "empty"),
    ],
    ids=range(5),
)
def test_what_is_no_text_is_refused_by_name(memory, data, complaint):
    Path("given").write_bytes(data)
    with pytest.raises(InvalidInput, match=complaint):
        memory.call("source_load", {"title": "Text", "filePath": "given"})


def test_a_stray_byte_in_utf8_is_never_passed_over_in_silence(memory):
    Path("given").write_bytes(RUSSIAN.encode() + b"\xff")
    assert "if its letters look wrong" in str(memory.call("source_load", {"title": "Text", "filePath": "given"}))
    with pytest.raises(InvalidInput, match="not valid utf-8 at byte"):
        memory.call("source_load", {"title": "Text", "filePath": "given", "encoding": "utf-8"})


def test_files_come_only_from_the_source_root(tmp_path):
    root, secret = tmp_path / "root", tmp_path / "root-secret.txt"
    root.mkdir()
    secret.write_text("outside")
    symlink(root / "out", secret)
    symlink(root / "up", tmp_path)
    symlink(root / "loop", root / "loop")
    (root / "real.txt").write_text("key AKIA" + "A1" * 8)
    symlink(root / "alias", root / "real.txt")
    if hasattr(os, "mkfifo"):
        os.mkfifo(root / "pipe")
    with Memory(root / "store", options={"UG_SOURCE_ROOT": str(root)}) as memory:
        assert "Redacted" in str(memory.call("source_load", {"title": "Inside", "filePath": "alias"}))
        assert not any(b"AKIA" in path.read_bytes() for path in commit_files(root / "store"))
        for path in ("out", "up/root-secret.txt", "../root-secret.txt", secret, *commit_files(root / "store")):
            with pytest.raises(Refused):
                memory.call("source_load", {"title": "Outside", "filePath": str(path)})
        for path in ("pipe", ".", "absent", "loop", "nul\0"):
            with pytest.raises(MemgraphError):
                memory.call("source_load", {"title": "No file", "filePath": path})


def test_thoughts_are_exported_after_their_passages(run, harbour):
    run("source_load", title="A <b>", content="First {{char:Ada}} & more.\r\nSecond.\n")
    first = run("source_read", sourceId="A <b>", lines=1).contentNodeId
    thought = run("source_commit", sourceId="A <b>", thought="So <soon>?", synthesizes_nodes=["Poll the queue"])
    run("source_read", sourceId="A <b>")
    assert {link.id for link in harbour.recall(thought.id).links} == {first, harbour.recall("Poll the queue").id}
    assert run("source_export", sourceId="A <b>", thinkingMode="fluid").content == (
        "# A <b>\n\nFirst {{char:Ada}} & more.\r\n\n\n> So <soon>?\n\nSecond.\n"
    )
    parsed = ElementTree.fromstring(run("source_export", sourceId="A <b>", format="xml").content)
    assert [element.text for element in parsed] == ["First {{char:Ada}} & more.\r\n", "So <soon>?", "Second.\n"]
    with pytest.raises(InvalidInput, match="exactly as it was read"):
        run("doc_revise", nodeId=first, content="Changed", why="Tamper")


def test_delete_drops_the_unread_text_and_keeps_the_passages(run, harbour):
    root = run("doc_create", title="Memo", content="", isDocRoot=True).id
    assert run("source_load", title="Memo", content="walrus\nnarwhal\n").sourceId == root
    run("source_read", sourceId="Memo", lines=1)
    assert not harbour.search("narwhal")
    unread = 'ASK { ?chunk ?p ?text FILTER(CONTAINS(STR(?text), "narwhal")) }'
    assert harbour.query(unread)
    run("source_delete", sourceId="Memo")
    assert not run("source_list").sources and not harbour.query(unread)
    assert "walrus" in str(run("doc_read", nodeId="Memo"))


def test_a_mixed_text_is_read_over_mcp_across_a_restart(tmp_path):
    report = read_long_source(tmp_path, 80_000)
    assert report["identical"] and report["reads"] > 15
    assert report["bytes written beyond the passage, least and most"][1] < 15_000


def test_a_long_load_is_prepared_before_the_lock_is_taken(memory, store):
    Path("blob.bin").write_bytes(b"%PDF-1.7")
    memory.call("source_load", {"title": "First", "content": "text"})
    load = {"title": "Blob", "filePath": "blob.bin"}
    with (
        locks.write_lock(store / "default" / ".cache", Limits()),
        Memory(store, limits={"max_lock_seconds": 0.1}) as other,
    ):
        for attempt in (lambda: other.call("source_load", load), lambda: other.batch([step("source_load", **load)])):
            with pytest.raises(InvalidInput, match="binary"):
                attempt()


def test_a_repeated_load_is_one_source_and_a_passage_stays_as_read(memory):
    load = {"title": "Log", "content": "One.\nTwo.\n"}
    first, again = memory.call("source_load", load), memory.call("source_load", load)
    assert again.sourceId == first.sourceId and again.commit is None
    passage = memory.call("source_read", {"sourceId": "Log", "lines": 1}).id
    assert "Another source has this title" in str(memory.call("source_load", load))
    for attempt in (
        step("node_set_metadata", node=passage, metadata={"content": "Three."}),
        step("graph_supersede", old=passage, new_name="Other words", new_understanding="Three.", why="w"),
    ):
        with pytest.raises(InvalidInput, match="as it was read"):
            memory.batch([attempt])

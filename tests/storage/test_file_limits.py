"""Readers of files refuse what is too large or too deep. benchmarks/bad_input.py times them."""

import json
import random
import shutil
from contextlib import suppress

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, store_resource

from memgraph import InvalidInput, Memory, StoreError
from memgraph.features.distill.folder import decode
from memgraph.features.distill.grammar import parse
from memgraph.features.maintenance.doctor import diagnose
from memgraph.features.state.notation import split_line
from memgraph.storage.stores import configured_project
from memgraph.text.nesting import json_depth, toml_depth, triple_term_depth

TRIPLE_TERMS = "<a:a> <a:b> " + "<<( <a:a> <a:b> " * 300 + "<a:c>" + " )>>" * 300 + " .\n"
TRICKY = st.text("[]{}\"'\\#.=,\na", max_size=8)
VALUES = st.recursive(TRICKY, lambda inner: st.lists(inner, max_size=3), max_leaves=8)


def depth_of(value):
    return 1 + max(map(depth_of, value), default=0) if isinstance(value, list) else 0


@settings(max_examples=100)
@given(VALUES)
def test_brackets_in_strings_do_not_count(value):
    assert json_depth(json.dumps(value)) == depth_of(value)
    assert toml_depth(tomlkit.dumps({"a": value}) + "# [[[[") == depth_of(value)


def test_only_real_triple_terms_count():
    assert triple_term_depth('<a:a#b> <a:b> "<<( <<(" . # <<(\n') == 0
    assert triple_term_depth("<a:a#it's> <a:b> '\"' . " + TRIPLE_TERMS) == 300


@pytest.mark.parametrize("text", ["a = " + "[" * 5_000, "a." * 5_000 + "a = 1", "#" * 1_000_001], ids=range(3))
def test_a_config_file_past_a_limit_gets_a_message(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(StoreError, match=r"config\.toml.*limit"):
        configured_project(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonld", '{"a:b":' * 300 + "1" + "}" * 300),
        ("a.jsonl", '{"type": "entity", "observations": ' + "[" * 900 + "]" * 900 + "}"),
        ("a.yml", "- " * 300 + "a"),
        ("a.ttl", TRIPLE_TERMS),
    ],
    ids=range(4),
)
def test_an_import_that_nests_too_deeply_is_refused(store, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert "nests deeper than the limit of 200" in cli("import", tmp_path / name, store=store, code=2).stderr
    assert not store.exists()


def test_an_import_that_is_too_large_names_its_limit(store, tmp_path):
    (tmp_path / "a.ttl").write_text("<a:a> <a:b> <a:c> .")
    done = cli("import", tmp_path / "a.ttl", store=store, code=2, env={"MEMGRAPH_MAX_IMPORT_BYTES": "10"})
    assert "MEMGRAPH_MAX_IMPORT_BYTES" in done.stderr


def test_a_commit_file_that_would_crash_the_parser_is_set_aside(memory, store):
    store_resource(memory, "Person", "Ada")
    deep = TRIPLE_TERMS.replace("<<( <a:a> <a:b> ", "<<( <a:a> <a:b> " * 200).replace(" )>>", " )>>" * 200)
    (store / "default/commits/0000/deep.nq").write_text(deep)
    assert "deep.nq" in cli("recall", "Ada", store=store).stderr


def test_white_space_in_an_impact_changes_nothing(store):
    feeds = "\n" * 20_000
    assert split_line(f"Queue{feeds}—{feeds}open") == ("Queue", "open")
    with Memory(store) as memory:
        impacts = [f"NEW queue — open: Slow{feeds}dead end: Polling"]
        memory.call("state_record", {"title": "Tried", "body": "Polled", "impacts": impacts})
        assert "Polling [DeadEnd" in str(memory.recall("Tried"))


def test_a_mangled_context_file_is_parsed_or_called_unreadable():
    dice = random.Random(1)
    clean = "---\ndistilled: false\n---\n- Decision: Zoë\n  rationale: café\n  affects: Project/Kiln\n"
    parsed = 0
    for _ in range(150):
        data = bytearray(clean.encode(dice.choice(["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])))
        start = dice.randrange(len(data))
        data[start : start + dice.randrange(4)] = dice.randbytes(dice.randrange(4))
        with suppress(UnicodeError):
            parsed += bool(parse(decode(bytes(data))).entries)
    assert parsed > 50


def test_a_commit_over_the_limit_is_not_written_and_is_skipped_until_the_limit_is_raised(store):
    with Memory(store) as memory:
        store_resource(memory, "Person", "Ada")
        store_resource(memory, "Person", "Bo", story="word " * 3_000)
    shutil.rmtree(store / "default" / ".cache")
    with Memory(store, limits={"max_commit_bytes": 10_000}) as memory:
        assert "MEMGRAPH_MAX_COMMIT_BYTES" in str(memory.recall("Ada"))
        with pytest.raises(InvalidInput, match="MEMGRAPH_MAX_COMMIT_BYTES"):
            store_resource(memory, "Person", "Cy", story="other " * 3_000)
        diagnose(memory._session, repair=True)
    with Memory(store) as memory:
        assert memory.recall("Bo").name == "Bo"


def test_a_hook_lets_oversized_input_pass_and_logs_the_limit(hook, home):
    assert hook("UserPromptSubmit", raw=b" " * 20_000_001) == ""
    assert any(b"limit of 20,000,000 bytes" in path.read_bytes() for path in home.rglob("*") if path.is_file())

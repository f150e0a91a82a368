import hashlib
import os
import random
import shutil
from io import FileIO

import pytest
from random_work import exported, rebuilt
from support import cli, commit_files, concept, connect, git, step, store_resource, symlink

from memgraph import Memory, NotFound, StoreError
from memgraph.storage import file_log
from memgraph.storage.commit import Commit, Version, parse_commit
from memgraph.storage.resource import Resource


def resign(text):
    """The checksum, computed as docs/format.md says."""
    lines = sorted(line + "\n" for line in text.split("\n") if line)
    [old] = [line for line in lines if "sys:checksum>" in line]
    digest = hashlib.sha256("".join(line for line in lines if line != old).encode()).hexdigest()
    return "".join(lines).replace(old.split('"')[1], f"sha256:{digest}")


def test_files_are_sorted_and_signed_as_documented(harbour, store):
    for path in commit_files(store):
        text = path.read_bytes().decode()
        assert resign(text) == text


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
        lambda text: ("# a comment\n\n" + "\n".join(reversed(text.split("\n"))).replace("> <", ">\t<")).encode(),
        lambda text: text.replace("Ada", "\\u0041da").encode(),
    ],
)
def test_a_file_saved_another_way_is_the_same_commit(harbour, store, save):
    clean = exported(harbour)
    for path in commit_files(store):
        path.write_bytes(save(path.read_bytes().decode()))
    shutil.copy(commit_files(store)[0], commit_files(store)[0].with_name("copy of it.nq"))
    assert exported(rebuilt(harbour)) == clean
    assert harbour.recall("Ada").notices == []


def test_a_newer_minor_opens_with_its_quads_and_a_newer_major_is_refused(harbour, store):
    ada, path = f"<urn:memgraph:{harbour.recall('Ada').id}>", commit_files(store)[0]
    text = path.read_bytes().decode()
    path.write_bytes(resign(text.replace('"1.1"', '"1.7"') + f'{ada} <urn:future:thing> "kept"@en {ada} .\n').encode())
    store_resource(rebuilt(harbour), "Person", "Ada", role="lead")
    assert '<urn:future:thing> "kept"@en' in commit_files(store)[-1].read_text(encoding="utf-8")
    path.write_bytes(text.replace('"1.1"', '"2.0"').encode())
    with pytest.raises(StoreError, match="Upgrade memgraph-memory"):
        store_resource(rebuilt(harbour), "Person", "Bo")


def test_a_group_is_invisible_until_sealed(harbour, store):
    session = harbour._session

    def member(commit_id, mark):
        commit = Commit.begin(commit_id, message="m", agent="a", time=session.settings.clock(), parents=[])
        node = Resource(commit_id[::-1], "Person")
        node.set("name", f"Member {commit_id[-1]}")
        commit.add(Version(node.id, commit_id, 1, (), node.triples()))
        commit.resource.set(mark, "group-1")
        return commit

    session.project.append_group([member("0" * 19 + "1", "sys:group")])
    assert harbour.search("Member") == []
    session.project.append_group([member("0" * 19 + "2", "sys:seals")])
    assert len(harbour.search("Member")) == len(rebuilt(harbour).search("Member")) == 2
    next(store.rglob("*02.nq")).unlink()
    assert harbour.search("Member") == []


def test_folders_are_kept_small(memory, store, monkeypatch):
    monkeypatch.setattr(file_log, "FILES_PER_FOLDER", 3)
    for number in range(7):
        store_resource(memory, "Person", f"P{number}")
    assert [path.parent.name for path in commit_files(store)] == ["0000"] * 3 + ["0001"] * 3 + ["0002"]


@pytest.mark.parametrize("linked", [".cache", "commits"])
def test_a_strangers_store_cannot_lead_writes_outside(store, tmp_path, linked):
    (store / "default").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    try:
        symlink(store / "default" / linked, tmp_path / "outside")
    except OSError:
        pytest.skip("this user cannot make symbolic links")
    with Memory(store) as memory, pytest.raises(StoreError, match="symbolic link"):
        store_resource(memory, "Person", "Ada")
    assert not list((tmp_path / "outside").iterdir())


def test_a_damaged_file_is_named_kept_and_skipped(harbour, store):
    path = commit_files(store)[3]
    path.write_bytes(cut := path.read_bytes()[:700])
    assert path.name in cli("recall", "Ada", store=store).stderr
    assert path.name in cli("recall", "Redis", store=store, code=1).stderr
    assert path.name in cli("check", store=store, code=1).stdout
    assert path.name in str(store_resource(harbour, "Person", "Bo"))
    with pytest.warns(RuntimeWarning, match=path.name):
        harbour.search("Ada")
    assert path.read_bytes() == cut


def test_repair_adopts_a_hand_edit(harbour, store):
    path = commit_files(store)[-1]
    path.write_bytes(path.read_bytes().replace(b"Workers poll.", b"Workers poll hourly."))
    assert "is edited" in cli("doctor", store=store, code=1).stdout
    assert "Adopted" in cli("doctor", "--repair", store=store).stdout
    assert "hourly" in harbour.recall("Poll the queue").text


def test_repair_restores_from_git_or_salvages(harbour, store, tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "Work")
    store_resource(harbour, "Person", "Ada", role="intern", team="core")
    store_resource(harbour, "Person", "Ada", role="lead")
    store_resource(harbour, "Person", "Ada", desk="7")
    clean = harbour.recall("Ada").properties
    files = commit_files(store)
    tracked, untracked = files[1], files[-2]
    tracked.write_bytes(b"\0" * 100)
    untracked.write_bytes(garbled := untracked.read_bytes().replace(b'"core"', b'"co\xff'))
    said = cli("doctor", "--repair", store=store).stdout
    assert "Restored from git" in said
    assert "Salvaged 1 graph" in said
    assert (harbour.recall("Ada").properties, harbour.recall("Ada").conflicts) == (clean, [])
    assert harbour.recall("Harbour").notices == []
    assert garbled in [path.read_bytes() for path in (store / "default" / "set-aside").iterdir()]


def test_no_mangling_of_a_file_crashes_the_reader_or_the_repair(harbour, store):
    from memgraph.features.maintenance.doctor import diagnose

    dice, path = random.Random(7), commit_files(store)[-1]
    whole = path.read_bytes()
    for turn in range(60):
        start = dice.randrange(len(whole))
        junk = dice.choice([b"", b"\n", b'"', dice.randbytes(3), b"<<<<<<< HEAD\n"])
        path.write_bytes(whole[:start] + junk + whole[start + dice.choice([0, 1, 400, len(whole)]) :])
        assert diagnose(harbour._session.for_call(), repair=True)["ok"], turn
        assert harbour.recall("Ada", depth=2).name == "Ada"


SECRETS = [
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp_" + "a1B2" * 9,
    "sk-ant-" + "api03-" + "x9Y_" * 10,
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----",
    "postgres://app:" + "tr0ub4dor@db/app",
    "postgres://app:" + "p@ssw0rd123456@db",
    "DB_PASS=" + "tr0ub4dor33",
    '"password":  "' + 'Summer2024$ecret.x"',
    "AWS_SECRET_ACCESS_KEY=" + "/K7MDENG+bPxRfiCY1EXAMPLE",
    "Authorization: Bearer " + "abc123" * 5,
]


@pytest.mark.parametrize("secret", SECRETS)
def test_credentials_are_redacted_before_they_are_written(harbour, store, secret):
    result = harbour.batch(
        [concept("Deploy", understanding=f"Use {secret} here"), connect("$0.id", "Ada")], f"Saw {secret}"
    )
    assert "Redacted" in result.text
    assert "[redacted" in harbour.recall("Deploy").text
    assert not any(
        secret.split("\n")[-1][-12:].encode() in path.read_bytes() for path in store.rglob("*") if path.is_file()
    )


def test_ordinary_text_is_not_redacted_and_there_is_an_off_switch(harbour, store):
    text = (
        "token: count_tokens(x2), secret: k8s-db-credentials, password=$PASSWORD, "
        "sk-learn-pipeline-with-many-words, commit 3fa85f64a9, http://host:80/a@b, "
        "https://host:8080?to=a@b.example, Bearer authentication-scheme-v2-header, f(token: uint256)"
    )
    store_resource(harbour, "Person", "Ada", note=text)
    assert harbour.recall("Ada").properties["note"] == text
    cli(
        "call",
        "node_set_metadata",
        f'{{"node": "Ada", "metadata": {{"key": "{SECRETS[0]}"}}}}',
        store=store,
        env={"MEMGRAPH_REDACT": "off"},
    )
    assert harbour.recall("Ada").properties["key"] == SECRETS[0]


def holders(store, text):
    return [path for path in store.rglob("*") if path.is_file() and text.encode() in path.read_bytes().lower()]


def test_erase_previews_then_purges_files_and_indexes_of_every_clone(harbour, store, tmp_path):
    secret = "zqhunter"
    harbour.batch(
        [concept(f"Login {secret}", understanding=f"It is {secret}"), connect("$0.id", "Ada", why=secret)],
        f"Found {secret}",
    )
    node = harbour.recall(f"Login {secret}").id
    harbour.batch([step("graph_revise", node=node, understanding="Gone", why="Tidy", before=secret)], "m")
    harbour.call("node_set_metadata", {"node": node, "metadata": {"status": "first version"}})
    clone = shutil.copytree(store, tmp_path / "clone", ignore=shutil.ignore_patterns(".cache"))
    twin = shutil.copytree(clone, tmp_path / "twin")
    with Memory(clone, mode="synthetic_reader") as other_mode:
        other_mode.recall("Ada")
    with Memory(clone) as other:
        other.batch([step("graph_revise", node=node, understanding=f"Still {secret}", why="Again")], "m")
        other.batch([connect(node, "Redis", why=secret)], "m")

        preview = cli("erase", node[:8], store=store, code=2).stdout
        assert "Would erase" in preview
        assert holders(store, secret)
        erased = cli("erase", node[:8], "--yes", store=store).stdout
        assert "Git history" in erased
        assert ("may still hold the text" in erased) == (os.name == "nt")
        if os.name == "nt":  # the old index goes when its last user notices the new one
            harbour.recall("Ada")
        assert holders(store, secret) == []
        with pytest.raises(NotFound):
            harbour.recall(node)
        assert [entry.name for entry in harbour.recall("Ada").links] == ["Harbour"]
        assert harbour.recall("Poll the queue").origin["message"] == "Chose polling for the first version"
        cli("check", store=store)

        cli("erase", node[:8], "--yes", store=twin)
        assert [path.read_bytes() for path in commit_files(twin)[:-1]] == [
            path.read_bytes() for path in commit_files(store)[:-1]
        ]

        shutil.copytree(store / "default" / "commits", clone / "default" / "commits", dirs_exist_ok=True)
        assert other.search(secret) == []
        assert secret not in exported(other)
    assert [path.suffix for path in holders(clone, secret)] == [".nq"] * 2
    assert "still hold erased text" in cli("doctor", store=clone, code=1).stdout
    cli("doctor", "--repair", store=clone)
    assert holders(clone, secret) == []


def test_the_benchmarks_commits_are_those_that_a_batch_writes(memory, store):
    from benchmarks import corpus

    first, entry = corpus.item(0), corpus.item(1)
    memory.batch([concept(first.name)], "m")
    memory.batch(
        [concept(entry.name, entry.trigger, entry.text), *(connect("$0.id", first.name, r) for r, _ in entry.links)],
        "m",
    )

    def predicates(commit):
        return sorted(line.split()[1] for line in commit.serialise().splitlines())

    assert predicates(parse_commit(commit_files(store)[-1].read_bytes())) == predicates(list(corpus.commits(2))[1])


def test_a_file_that_vanishes_after_a_quiet_spell_is_noticed(harbour, store):
    long_ago = 1_700_000_000_123_456_789
    for folder in (store / "default" / "commits", commit_files(store)[0].parent):
        os.utime(folder, ns=(long_ago, long_ago))
    for _ in range(3):
        assert harbour.search("Redis")
    commit_files(store)[3].unlink()
    assert harbour.search("Redis") == []


def test_a_file_that_was_locked_for_a_while_is_read_when_it_can_be(harbour, store, monkeypatch):
    whole, locked = exported(harbour), commit_files(store)[-1]

    def open_unless_locked(path, *arguments, **options):
        if str(path).endswith(locked.name):
            raise PermissionError(13, "Permission denied")
        return FileIO(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr("memgraph.storage.index.read_ahead.FileIO", open_unless_locked)
        assert "Permission denied" in str(rebuilt(harbour).recall("Ada"))
        assert locked.name in str(harbour.recall("Ada"))
    assert harbour.recall("Ada").notices == []
    assert exported(harbour) == whole

"""The team's, the local and the personal memory are read as one, and kept apart on disk."""

import pytest
from support import git

from memgraph import InvalidInput, Memory, NotFound
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.shared.environment import read_settings
from memgraph.features.browsing import timeline
from memgraph.runtime import runner
from memgraph.runtime.scopes import SCOPE_NAMES, require_scope, scopes_to_read
from memgraph.runtime.session import Session

NOTES = {"team": "Kiln firing order", "local": "Kiln zebra shortcut", "personal": "Kiln quokka habit"}


def call(folder, tool, **arguments):
    with Session(read_settings(folder=folder)) as session:
        return runner.call(session, tool, arguments)


def fill(folder):
    for name, title in NOTES.items():
        with Session(read_settings(folder=folder)) as session:
            project = require_scope(session, name).project.path
        arguments = {"model": "Pattern", "properties": {"name": title, "description": "HEAT is 900"}}
        with Session(read_settings(folder=folder)._replace(store=project.parent, project=project.name)) as session:
            runner.call(session, "memory_store_resource", arguments | {"files": ["src/kiln.py"] * (name != "personal")})


@pytest.fixture
def shop(repository):
    (repository / "src").mkdir()
    (repository / "src/kiln.py").write_text("HEAT = 900\n")
    (repository / ".memgraph").mkdir()
    fill(repository)
    git(repository, "add", ".")
    git(repository, "commit", "-q", "-m", "Begin")
    return repository


def test_search_and_recall_consult_all_three_and_mark_the_private_ones(shop):
    found = call(shop / "src", "memory_search", text="kiln")
    assert {hit["scope"]: hit["name"] for hit in found["hits"]} == NOTES
    assert "(local) Kiln zebra" in found.text and "(personal) Kiln quokka" in found.text and "(team)" not in found.text
    assert [call(shop, "memory_recall", name=title)["scope"] for title in NOTES.values()] == list(NOTES)
    assert "- (local) Kiln zebra" in call(shop / "src", "memory_recall", file="kiln.py").text


def test_a_query_reaches_the_scopes_by_name(shop):
    sparql = "SELECT ?name { [] a mem:Pattern ; mem:name ?name }"
    for projects in (["local"], ["team", "personal"], list(SCOPE_NAMES)):
        rows = call(shop, "memory_query", sparql=sparql, projects=projects)["rows"]
        assert {row["name"] for row in rows} == {NOTES[name] for name in projects}


def test_a_private_note_is_confirmed_and_forgotten_where_it_is(shop):
    (shop / "src/kiln.py").write_text("HEAT = 950\n")
    assert [note["scope"] for note in call(shop, "memory_stale")["stale"]] == ["team", "local"]
    assert call(shop, "memory_confirm", node=NOTES["local"]).text.startswith("(local) Confirmed")
    assert [note["scope"] for note in call(shop, "memory_stale")["stale"]] == ["team"]
    assert call(shop, "memory_forget", name=NOTES["personal"], reason="Outgrown")["scope"] == "personal"
    with pytest.raises(NotFound):
        call(shop, "memory_recall", name=NOTES["personal"])
    assert git(shop, "status", "--porcelain").split() == ["M", "src/kiln.py"]


def test_worktrees_share_the_local_scope(shop, tmp_path):
    git(shop, "worktree", "add", "-q", str(tmp_path / "feature"))
    assert call(tmp_path / "feature/src", "memory_recall", name=NOTES["local"])["scope"] == "local"


def test_removing_a_worktree_loses_nothing(shop, tmp_path):
    feature = tmp_path / "feature"
    git(shop, "worktree", "add", "-q", str(feature))
    for scope in SCOPE_NAMES:
        call(feature / "src", "memory_remember", text=f"Glaze dries overnight, says the {scope} note", scope=scope)
    with pytest.raises(AssertionError, match="untracked files"):  # git guards the team's note like any code
        git(shop, "worktree", "remove", str(feature))
    git(feature, "add", ".")
    git(feature, "commit", "-qm", "Remember the glaze")
    git(shop, "worktree", "remove", str(feature))
    git(shop, "merge", "-q", "feature")
    assert {hit["scope"] for hit in call(shop, "memory_search", text="glaze")["hits"]} == set(SCOPE_NAMES)


def test_a_folder_without_git_has_a_local_scope_too(tmp_path):
    folder = tmp_path / "plain"
    (folder / ".memgraph").mkdir(parents=True)
    (folder / "src").mkdir()
    (folder / "src/kiln.py").write_text("HEAT = 900\n")
    fill(folder)
    assert [note["scope"] for note in call(folder / "src", "memory_recall", file="kiln.py")["notes"]] == [
        "team",
        "local",
    ]


def test_without_a_store_there_is_no_team(repository):
    with Session(read_settings(folder=repository)) as session:
        assert [scope.name for scope in scopes_to_read(session)] == ["local"]
        with pytest.raises(InvalidInput, match="memgraph init"):
            require_scope(session, "team")


def test_the_library_sees_only_its_store(shop, monkeypatch):
    monkeypatch.chdir(shop)
    with Memory(shop / ".memgraph") as memory:
        assert [hit["name"] for hit in memory.call("memory_search", {"text": "kiln"})["hits"]] == [NOTES["team"]]


def test_a_preference_is_private_whichever_tool_stores_it(shop):
    call(shop, "memory_store_resource", model="Person", properties={"name": "Ada"})
    git(shop, "add", ".")
    git(shop, "commit", "-q", "-m", "Ada")
    assert call(shop, "memory_store_concept", concept_type="Preference", label="Tabs")["scope"] == "local"
    call(shop, "memory_store_resource", model="preference", properties={"name": "Tabs", "description": "Wide"})
    call(shop, "memory_link", source_name="Ada", relation="hasPreference", target_name="Tabs")
    operations = [
        {"tool": "memory_store_concept", "params": {"concept_type": "Preference", "label": "Terse replies"}},
        {"tool": "graph_connect", "params": {"from": "Ada", "to": "$0.id", "type": "hasPreference", "why": "Asked"}},
    ]
    assert call(shop, "graph_batch", operations=operations, commit_message="Asked")["scope"] == "local"
    for name in ("Tabs", "Terse replies"):
        assert [link["name"] for link in call(shop, "memory_recall", name=name)["links"]] == ["Ada"]
    (shop / ".memgraph/default/context").mkdir()
    (shop / ".memgraph/default/context/.gitignore").write_text("*\n")
    (shop / ".memgraph/default/context/log.md").write_text("- Preference: No emoji\n- Preference: Dark\n  theme: all\n")
    assert len(call(shop, "memory_distill")["created"]) == 2
    assert call(shop, "memory_recall", name="No emoji")["scope"] == "local"
    assert not git(shop, "status", "--porcelain")


def test_a_bullet_that_is_worded_as_a_preference_stays_private(shop):
    private = ["I prefer tabs to spaces", "I'd rather see small diffs", "The user doesn't like emoji in replies"]
    private += ["User preference: short answers", "Personally, I really dislike mocks", "My preferred shell is fish"]
    shared = ["We prefer pnpm for installs", "I fixed the flaky login test", "Preferred regions are in the config"]
    shared += ["Users like the dark theme", "I likewise moved the cache"]
    (shop / ".memgraph/default/context").mkdir()
    (shop / ".memgraph/default/context/log.md").write_text("".join(f"- {said}\n" for said in private + shared))
    call(shop, "memory_distill")
    found = {said: call(shop, "memory_recall", name=said) for said in private + shared}
    assert [said for said, note in found.items() if note["scope"] == "local"] == private
    assert {found[said]["model"] for said in private} == {"Preference"}


def test_a_batch_does_not_mix_scopes(shop):
    operations = [{"tool": "graph_archive", "params": {"node": NOTES[name]}} for name in ("team", "local")]
    with pytest.raises(InvalidInput, match="a batch for each"):
        call(shop, "graph_batch", operations=operations, commit_message="Tidy")


def test_recall_and_the_timeline_name_the_person_but_a_shared_server_does_not_name_its_host(repository):
    git(repository, "config", "user.name", "Owner")
    (repository / ".memgraph").mkdir()
    settings = read_settings(folder=repository)._replace(agent="web")
    for text, for_owner, credit in [("Kilns cool overnight", True, "web for Owner,"), ("Glaze runs", False, "web,")]:
        with SharedSession(settings, personal=True, for_owner=for_owner) as session:
            runner.call(session, "memory_remember", {"text": text})
            assert f"({credit}" in str(runner.call(session, "memory_recall", {"name": text}))
            assert session.read(timeline.commits)["commits"][0]["person"] == ("Owner" if for_owner else "")


def test_understand_reads_both_private_scopes(shop):
    packet = call(shop, "graph_understand", task="Change the kiln")
    assert [entry["name"] for entry in (*packet["local"], *packet["personal"])] == [NOTES["local"], NOTES["personal"]]


def test_a_reply_names_no_scope_where_there_is_only_one(memory):
    assert str(memory.remember("Kilns cool overnight")).startswith("Remembered: Kilns")

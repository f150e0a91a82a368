"""Erasing what `remember` and `learn` wrote, in whichever scope it is."""

import pytest
from support import cli, files_with, git

from memgraph.facades.shared.environment import read_settings
from memgraph.features.maintenance.erasing import erase
from memgraph.runtime import runner
from memgraph.runtime.session import Session

PHRASE = "wombatpurple"


@pytest.fixture
def session(repository):
    (repository / ".memgraph").mkdir()
    with Session(read_settings(folder=repository)) as session:
        yield session


def remember(session, text, **more):
    return runner.call(session, "memory_remember", {"text": text, **more})["id"]


def holders(*folders):
    return [path for folder in folders for path in files_with(folder, PHRASE)]


@pytest.mark.parametrize("scope", ["local", "personal"])
def test_a_private_note_is_erased_from_the_repository_s_folder(session, home, scope):
    note = remember(session, f"My locker at the gym opens to {PHRASE}", scope=scope)
    assert holders(home)
    result = erase(session, note[:8], confirmed=True)
    assert str(result).startswith(f"({scope}) Erased")
    assert (holders(home), result["remaining"]) == ([], [])


def test_a_copy_in_another_scope_is_named_by_its_id(session, home, repository):
    text = f"The kiosk in the hall opens to {PHRASE}"
    shared = remember(session, text)
    private = remember(session, text, replaces=shared, scope="local")
    assert private in {remnant["id"] for remnant in erase(session, shared, confirmed=True)["remaining"]}
    erase(session, private, confirmed=True)
    assert holders(home, repository) == []


def test_another_note_that_quotes_the_same_code_is_named(session, repository):
    (repository / "lab.py").write_text(f"DOOR_CODE = '{PHRASE}'\n")
    other = remember(session, "DOOR_CODE opens the lab", files=["lab.py"])
    leak = remember(session, f"The phrase in DOOR_CODE is {PHRASE}", files=["lab.py"])
    assert erase(session, leak, confirmed=True)["quoted_by"] == [other]


def test_erasing_the_middle_of_a_chain_revives_nothing_and_its_end_says_what_it_revives(session):
    first = remember(session, "The queue holds 10 jobs")
    middle = remember(session, "The queue holds 20 jobs", replaces=first)
    last = remember(session, "The queue holds 30 jobs", replaces=middle)
    assert "current again" not in str(erase(session, middle, confirmed=True))
    assert [node.id for node in session.read(lambda view: view.successors(first))] == [last]
    assert f"{first[:8]}] would be current again" in str(erase(session, last, confirmed=False))


def test_an_erased_record_is_not_learned_again(session, repository, home):
    record = repository / "docs/adr/0001-use-the-vault.md"
    record.parent.mkdir(parents=True)
    record.write_text(f"# Use the vault\n\n## Status\n\nAccepted\n\n## Decision\n\nThe vault opens to {PHRASE}.\n")
    git(repository, "add", ".")
    cli("learn", cwd=repository)
    assert "learned from docs/adr/0001" in str(erase(session, "Use the vault", confirmed=True))
    record.write_text(record.read_text() + "\nIt is in the cellar.\n")
    cli("learn", cwd=repository)
    assert holders(home) == []


@pytest.mark.parametrize("padding", [0, 25, 28])
def test_the_summary_of_the_last_session_loses_the_text_even_where_it_is_clipped(session, hook, home, padding):
    text = f"The kiosk in the hall opens to {PHRASE} on weekdays and stays shut for the whole weekend"
    note, store = remember(session, text), session.settings.store
    hook("UserPromptSubmit", store=store, prompt="Sure " * padding + text)
    hook("Stop", store=store, last_assistant_message=f"Noted. {text}.")
    assert "kiosk in the hall" in hook("SessionStart", store=store, session_id="two").partition("last asked")[2]
    assert erase(session, note, confirmed=False)["remaining"] == [] and holders(home)
    assert erase(session, note, confirmed=True)["remaining"] == []
    assert files_with(home, "kiosk in the hall") == []
    assert 'last asked "[erased]"' in hook("SessionStart", store=store, session_id="three")

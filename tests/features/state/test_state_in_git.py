"""The terminal commands, with real git."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from support import MEMGRAPH, ROOT, commit_files, git

from memgraph.app.main import program
from memgraph.features.state.companions import companions
from memgraph.features.state.model import EPOCH_ID, Claim, Impact, NegativeKnowledge, ViewRoot, WorkRecord
from memgraph.graph.committing import transact
from memgraph.limits import Limits
from memgraph.storage.ids import derived_id
from memgraph.storage.project import Project
from memgraph.storage.terms import ref


def run(line, code=0, stdin=None):
    done = CliRunner().invoke(program, shlex.split(line), input=stdin, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return json.loads(done.stdout) if "--json" in line and done.stdout else done.output


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = tmp_path / "my shop"
    (repo / ".memgraph").mkdir(parents=True)
    (repo / "README.md").write_text("A shop\n")
    git(repo, "init", "-qb", "main")
    commit(repo)
    monkeypatch.chdir(repo)
    return repo


@pytest.fixture
def shop(repo):
    run("record --title Surveyed --impact 'NEW parser -- broken: It leaks.' --impact 'NEW key-rotation -- open'")
    run("reconcile")
    commit(repo)
    return repo


def in_lane(name, *lines):
    folder = run(f"dispatch open {name} --at {name} --json")["folder"]
    results = [run(f"{line} --repo {shlex.quote(folder)} --json") for line in lines]
    commit(folder)
    return results


def test_two_lanes_merge_show_as_pending_and_fold_in_one_reconcile(shop):
    [old] = in_lane(
        "parser", "record --title 'Fixed the leak' --created-at 2020-01-01 --impact 'parser -- broken -> working'"
    )
    [new] = in_lane(
        "key-rotation",
        "record --title 'Tried cron' --impact 'key-rotation -- blocked: No vault yet.' "
        "--impact 'key-rotation -- dead end: [scope: staging | confidence: high] Cron drops sessions'",
    )
    run("record --title 'Shipped search' --impact 'NEW search -- working: Finds <b>all</b>.'")
    run("reconcile")  # later than both lanes' records
    commit(shop)
    assert "unharvested work: 1 commit" in run("dispatch close parser", 2)
    for lane in ("parser", "key-rotation"):
        run(f"dispatch harvest {lane}")
        run(f"dispatch close {lane}")
    assert git(shop, "status", "--porcelain") == git(shop, "branch", "--list", "lane/*") == ""
    assert {record["id"] for record in run("hwm --json")["records"]} == {old["id"], new["id"]}
    assert {claim["name"] for claim in run("orient --json")["pending"]} == {"Parser", "Key rotation"}
    assert "2 records not reconciled" in run("check")

    done = run("reconcile --json")
    assert (done["folded"], done["left"], len(done["mark"])) == (3, [], 3)
    run("render -o STATE.md")
    commit(shop)
    text = (shop / "STATE.md").read_text(encoding="utf-8")
    assert re.sub(r"`\w{8}`", "ID", text[text.index("## Frontier") :]) == (
        "## Frontier\n\n- [blocked] **Key rotation** (ID) — No vault yet.\n\n"
        "## Dead ends\n\n- **Key rotation**: Cron drops sessions (scope: staging; confidence: high; evidence: ID)\n\n"
        "## Architecture\n\n- [blocked] **Key rotation** (ID) — No vault yet.\n"
        "- [working] **Parser** (ID) — Fixed the leak\n- [working] **Search** (ID) — Finds \\<b>all\\</b>.\n"
    )
    git(shop.parent, "clone", "-q", shop, "clone")
    assert run("render") == run(f"--store {shlex.quote(str(shop.parent / 'clone/.memgraph'))} render") == text
    assert "0 red, 0 yellow, 0 conflicts" in run("check")
    assert "branch lane/parser" in run(f"why {old['id']}")


def test_lanes_that_disagree_are_handed_over_and_a_shared_new_claim_is_one(shop):
    [a] = in_lane("a", "record --title Fixed --impact 'parser -- working' --impact 'NEW cache -- open'")
    [b] = in_lane("b", "record --title Stuck --impact 'parser -- blocked' --impact 'NEW Cache -- open'")
    run("dispatch harvest a")
    run("dispatch harvest b")
    done = run("reconcile --json")
    assert [claim["name"] for claim in done["claims"]] == ["Cache"]
    assert [left["obstacle"] for left in done["left"]] == ["records disagree about the status"] * 2
    run(f"reconcile parser --status working --prov {a['id']} --dismiss {b['id']}#1 Outdated --expect {done['version']}")
    assert run("hwm --json")["records"] == []


def test_reconciles_on_two_branches_are_found_and_settled(shop):
    git(shop, "branch", "other")
    for branch, status in (("other", "blocked"), ("main", "working")):
        git(shop, "checkout", "-q", branch)
        run(f"record --title 'Now {status}' --impact 'parser -- {status}'")
        run("reconcile")
        commit(shop)
    git(shop, "merge", "--no-edit", "other")
    checked = run("check", 1)
    assert "CONFLICT Parser" in checked and checked.count("CONFLICT") == len(run("check --json", 1)["conflicts"])
    pending = run("hwm --json")
    assert [claim["name"] for claim in pending["conflicts"]] == ["Parser"]
    assert all("ranch" in run(command) for command in ("orient", "why parser", "render", "reconcile"))
    run(f"reconcile parser --status blocked --expect {run('hwm --json')['version']}")
    run("check")
    assert run("orient --json")["frontier"][0]["text"] == "Now blocked" and "ranch" not in run("orient")


def test_reconciles_of_different_claims_merge_without_a_conflict(shop):
    git(shop, "branch", "other")
    for branch, claim in (("other", "parser"), ("main", "key-rotation")):
        git(shop, "checkout", "-q", branch)
        run(f"record --title 'Did {claim}' --impact '{claim} -- working'")
        run("reconcile")
        commit(shop)
    git(shop, "merge", "--no-edit", "other")
    run("check")
    assert run("orient --json")["frontier"] == [] and run("hwm --json")["records"] == []


def test_why_says_when_cited_evidence_was_reverted(shop):
    fix = run("record --title Fixed --impact 'parser -- working' --json")["id"]
    commit(shop)
    run("reconcile")
    commit(shop)
    git(shop, "revert", "--no-edit", "HEAD~1")
    assert f"cites {fix[:8]}, which this checkout lacks" in run("why parser")
    assert "CONFLICT" in run("render")
    checked = run("check", 1)
    assert checked.count("CONFLICT") == 1 and "1 conflict," in checked
    again = run("record --title 'Took the fix back' --none 'only a revert' --json")["id"]
    remedy = re.search(r"`memgraph (reconcile .*)`", checked)[1]
    run(remedy.replace("STATUS", "broken").replace("TEXT", "Leaks").replace("RECORD", again))
    assert "0 conflicts" in run("check")


def test_harvest_merges_where_git_is_set_to_fast_forward_only(shop):
    git(shop, "config", "merge.ff", "only")
    [theirs] = in_lane("parser", "record --title Fixed --impact 'parser -- working'")
    run("record --title Tidied --none 'nothing changed'")
    commit(shop)
    run("dispatch harvest parser")
    assert theirs["id"] in {record["id"] for record in run("hwm --json")["records"]}


def test_the_lanes_of_a_submodule_lie_beside_the_outer_repository(shop, repository, monkeypatch):
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop), "shop")
    commit(repository)
    monkeypatch.chdir(repository / "shop")
    lane = Path(run("dispatch open docs --json")["folder"])
    assert lane.resolve() == (repository.parent / "my app.shop.lanes/docs").resolve()
    run("dispatch close docs")
    assert not lane.parent.exists()


def test_of_two_racing_reconciles_one_wins(shop):
    run("record --title Fixed --impact 'parser -- working'")
    command = [*MEMGRAPH, "reconcile", "--expect", run("hwm --json")["version"]]
    racers = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) for _ in range(2)]
    (won, said), (lost, told) = sorted((racer.wait(120), racer.communicate()[0]) for racer in racers)
    assert (won, lost) == (0, 2)
    assert "1 impact folded" in said
    assert "Reread `memgraph hwm`" in told


def forge(shop, work):
    """Write as another program might, past the reviews and the gates."""
    project = Project(shop / ".memgraph/default", Limits())
    try:
        transact(project, work, lambda tx: [], agent="other", message="By hand")
    finally:
        project.close()


def test_check_finds_what_another_program_wrote(shop):
    surveyed, waiting = run("hwm --json")["mark"][0], run("record --title Profiled --impact 'parser -- slow' --json")

    def work(tx):
        tx.put(WorkRecord.of(tx.content(surveyed))._replace(body="Rewritten").resource())
        tx.put(WorkRecord("1" * 20, "Silent", tx.now, parents=[surveyed]).resource())
        tx.put(Claim("2" * 20, "Baseless", tx.now, "fine", "It is.").resource())
        tx.put(ViewRoot("state", "Top", tx.now, mark=[waiting["id"], "3" * 20]).resource())
        dead_end = NegativeKnowledge("4" * 20, "Hearsay", tx.now, "", "low", []).resource()
        dead_end.set("sys:decision", ref("5" * 20))
        tx.put(dead_end)

    forge(shop, work)
    report = run("check", 1)
    for expected in (
        "RED I1: Surveyed .*new record",
        "YELLOW I1: Baseless .*Record what",
        "RED I2: Silent .*Give either",
        "RED I3: Baseless .*state_reconcile",
        "RED I4: Baseless .*Give `cites`",
        "RED I5: Top .*when it was reconciled",
        "RED I5: Top .*not here",
        "RED I5: Top .*neither folded nor dismissed.*Profiled",
        "RED I6: Baseless .*Give working",
        "RED I7: Hearsay .*`scope`",
        "RED I7: Hearsay .*needs evidence",
        "RED I7: Hearsay .*55555555",
    ):
        assert re.search(expected, report), f"{expected}\n{report}"
    run("reconcile")
    assert "I5" not in run("check", 1)


def test_imported_records_beyond_the_mark_are_pending(repo):
    def work(tx):
        old = WorkRecord("1" * 20, "Began", tx.now)
        new = WorkRecord("2" * 20, "Fixed", tx.now, parents=[old.id], impacts=[Impact("3" * 20, status="working")])
        claim = Claim("3" * 20, "Parser", tx.now, "open", f"Leaks [rec: {old.id}].", {old.id: "opened"})
        nodes = [
            value.resource() for value in (old, new, claim, ViewRoot("state", "Top", tx.now, "", [old.id], tx.now))
        ]
        for resource in nodes + companions(nodes):
            resource.set("sys:imported", True)
            tx.put(resource)

    forge(repo, work)
    assert "open: Parser [33333333] (1 pending; last recorded as working)" in run("orient")
    assert run("reconcile --json")["mark"] == ["2" * 20]
    assert "IMPORTED" not in run("check")
    assert "I3" in run("""call graph_rename '{"node": "Parser", "new_name": "Lexer"}'""", 2)


def test_check_since_wants_a_record_for_changed_files(shop):
    git(shop, "checkout", "-qb", "feature")
    run("render -o STATE.md")
    commit(shop)
    run("check --since main")
    (shop / "é.py").write_text("pass\n")
    run("artifacts add Surveyed é.py")
    commit(shop)
    assert "(é.py), and no record" in run("check --since main", 1)
    run("record --title 'Added a file' --none 'it is empty'")
    commit(shop)
    run("check --since main")
    run(f"reconcile parser --body - --expect {run('hwm --json')['version']}", stdin="Trust me.")
    assert "YELLOW I1: Parser" in run("check")
    assert "RED I1: Parser" in run("check --since main", 1)
    commit_files(shop / ".memgraph")[0].unlink()
    assert "append-only" in run("check --since main", 1)
    assert "git knows no" in run("check --since=--nonsense", 2)


def test_a_named_view_has_its_own_claims_and_mark(shop):
    run("views add risks --reconcile")
    assert run("hwm --view risks --json")["records"] == []
    run("record --title Audited --impact 'risks/NEW parser -- open: Unfuzzed.' --impact 'parser -- working'")
    run("reconcile")
    assert "Other views with impacts pending: risks" in run("hwm")
    run("reconcile --view risks")
    assert "[open] **Parser**" in run("render --view risks")
    assert "[working] **Parser**" in run("render")
    assert [view["claims"] for view in run("views ls --json")["views"]] == [2, 1]
    for name in ("state", "Risks", "risks", "tender-vine-0707"):
        run(f"views add {name}", 2)


def test_artifacts_and_tags(shop, monkeypatch):
    (shop / "logs").mkdir()
    (shop / "logs/run.txt").touch()
    monkeypatch.chdir(shop / "logs")
    git(shop, "remote", "add", "origin", "https://me:hunter2@example.org/shop.git")
    run("record --title Measured --none 'as expected' --artifact run.txt --tag perf")
    assert "repo https://example.org/shop.git" in run("why Measured")
    for path in ("gone.txt", "../../outside.txt --allow-missing", "C:/x --allow-missing"):
        run(f"artifacts add Measured {path}", 2)
    assert "belong on records" in run("artifacts add Parser run.txt", 2)
    run("artifacts mv Measured logs/run.txt 'logs\\old.txt' --allow-missing")
    assert run("artifacts ls").endswith(" logs/old.txt (missing)\n")
    run("artifacts rm Measured logs/old.txt")
    run("tags add perf --bg-color red")
    assert run("tags list --json")["tags"] == [{"name": "perf", "uses": 1, "defined": True, "bg_color": "red"}]
    run("tags rm perf", 2)
    run("tags rm perf --force")
    run("check")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_body_as_people_save_it(repo, encoding):
    Path("body.md").write_bytes("## What\r\n\r\nCafé.\r\n".encode(encoding))
    run("record --title Noted --none nothing --body body.md")
    assert run("query --format json 'SELECT ?d { ?r mem:description ?d }'").count('## What\\n\\nCafé."') == 1


def test_the_agent_command_comes_only_from_the_user(shop, monkeypatch):
    agent = shlex.join([sys.executable, "-c", "import sys; open('told.txt', 'w').write(sys.stdin.read())"])
    (shop / ".memgraph/config.toml").write_text(f"dispatch.agent = {json.dumps(agent)}\n")
    assert "here are the steps" in run("dispatch open --at parser")
    assert not list(shop.parent.rglob("told.txt"))
    monkeypatch.setenv("MEMGRAPH_DISPATCH_AGENT", agent)
    assert "Parser is already claimed by the lane parser" in run("dispatch open --at Parser --budget 3")
    assert "at most 3 units" in (shop.parent / "my shop.lanes/parser-2/told.txt").read_text()
    assert "uncommitted" in run("dispatch harvest parser-2", 2)
    run("dispatch close parser-2", 2)
    run("dispatch close parser-2 --force")
    assert [lane["name"] for lane in run("dispatch ls --json")["lanes"]] == ["parser"]


def test_a_conflicting_harvest_changes_nothing(shop):
    lane = Path(run("dispatch open docs --json")["folder"])
    for folder in (lane, shop):
        (folder / "README.md").write_text(folder.name)
        commit(folder)
    assert "conflicts in README.md" in run("dispatch harvest", 2)
    assert git(shop, "status", "--porcelain") == ""


def test_a_dispatch_record_claims_until_it_is_closed(shop):
    run("record --title 'Dispatch: Parser' --none 'a lane claim'")
    assert [claim["target"] for claim in run("dispatch ls --json")["claims"]] == ["Parser"]
    run("record --title Done --none nothing --body -", stdin="Dispatch closed: no luck")
    assert run("dispatch ls") == "No lanes.\n"


def test_adopt_surveys_and_begins_an_epoch(repo):
    (repo / "README.md").write_text("Again\n")
    git(repo, "commit", "-qam", "Revert the cache")
    (repo / ".memgraph").rmdir()
    found = run("adopt --survey --json")
    assert (found["commits"], found["churn"], found["docs"]) == (2, ["README.md (2)"], ["README.md"])
    assert found["possible_dead_ends"][0].endswith("Revert the cache")
    assert not (repo / ".memgraph").exists()
    run("adopt")
    assert commit_files(repo / ".memgraph")
    assert "adopted already" in run("adopt --init", 2)
    run("record --title 'Began the shop' --created-at 2019-05-01")  # prehistory needs no impact
    run("record --title 'Did something'", 2)
    run("adopt --workflow")
    steps = yaml.safe_load((repo / ".github/workflows/memgraph.yml").read_text())["jobs"]["check"]["steps"]
    commit(repo)
    git(repo, "update-ref", "refs/remotes/origin/main", "HEAD~1")
    run(steps[-1]["run"].removeprefix("memgraph ").replace("$BASE", "main"))


def test_the_manual_s_example_runs(repo):
    block = re.search(r"```sh\n(.*?)```", (ROOT / "docs/state.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    for line in block.replace("\\\n", "").splitlines():
        run(line.removeprefix("memgraph "))
    assert "[working] **Parser**" in (repo / "STATE.md").read_text(encoding="utf-8")


def test_an_erased_or_reverted_record_does_not_block_the_view(shop):
    leaked = run("record --title Leaked --impact 'parser -- the key is in the log' --json")
    run(f"erase {leaked['id']} --yes")
    assert run("reconcile --json")["left"] == run("orient --json")["pending"] == []
    commit(shop)
    run("record --title Fixed --impact 'parser -- working'")
    run("reconcile")
    commit(shop)
    git(shop, "revert", "--no-edit", "HEAD")
    assert "broken: Parser" in run("orient")
    run("check")


def test_closing_a_lane_keeps_the_context_files_that_git_ignores(shop):
    project = next(shop.glob(".memgraph/*/commits")).parent
    lane = Path(run("dispatch open docs --json")["folder"])
    for top, note in ((shop, "- ours\n"), (lane, "- theirs\n")):
        context = top / project.relative_to(shop) / "context"
        context.mkdir(exist_ok=True)
        (context / ".gitignore").write_text("*\n")
        (context / "notes.md").write_text(note)
    assert "Kept 1 context file" in run("dispatch close docs")
    assert not lane.exists()
    assert sorted(path.read_text() for path in project.glob("context/*.md")) == ["- ours\n", "- theirs\n"]


def test_a_new_lane_says_what_memory_it_lacks(shop):
    assert "lacks" not in run("dispatch open a")
    run("record --title Tidied --none 'nothing changed'")
    assert "lacks 1 uncommitted file" in run("dispatch open b")


def test_the_terminal_names_commands_and_flags_rather_than_tools(shop):
    said = [
        run("record --title Silent", 2),
        run("record --title Profiled --impact 'parser -- It is in the lexer' --impact 'key-rotation -- blocked'"),
        run("hwm"),
        run("orient"),
        run("why parser"),
        run("reconcile parser --status open", 2),
        run("reconcile parser --status open --expect 0", 2),
        left := run("reconcile"),
    ]
    version, impact = re.search(r"--expect (\w+)\n- (\S+)", left).groups()
    said.append(run(f"reconcile 'NEW cache' --text Warm --expect {version}", 2))
    assert not re.findall(r"state_\w+|`(?:impacts|updates|cites)`", "\n".join(said))
    run(f"reconcile parser --text 'The lexer leaks.' --prov {impact} --expect {version}")
    assert run("hwm --json")["records"] == []


@pytest.mark.parametrize(
    ("origin", "remote", "source"),
    [
        (None, None, ""),
        ({"url": "https://u:secret@forge.test/a/m.git", "vcs_info": {"commit_id": "c0ffee"}}, None, "a/m.git@c0ffee"),
        ({"url": "ssh://git@forge.test:22/a/m", "vcs_info": {"commit_id": "c0ffee"}}, None, "a/m@c0ffee"),
        ({"dir_info": {}}, "git@forge.test:a/m.git", "a/m.git"),
        ({"dir_info": {}}, "/srv/m", None),
    ],
)
def test_the_workflow_installs_from_where_this_memgraph_came(repo, tmp_path, monkeypatch, origin, remote, source):
    installed = tmp_path / "site" / "memgraph_memory-1.dist-info"
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Name: memgraph-memory\n")
    if origin:
        (installed / "direct_url.json").write_text(json.dumps({"url": repo.as_uri()} | origin))
    if remote:
        git(repo, "remote", "add", "origin", remote)
    monkeypatch.syspath_prepend(installed.parent)
    assert ("replace https://HOST" in run("adopt --workflow")) == (source is None)
    steps = yaml.safe_load((repo / ".github/workflows/memgraph.yml").read_text())["jobs"]["check"]["steps"]
    url = "https://HOST/OWNER/memgraph" if source is None else source and f"https://forge.test/{source}"
    assert shlex.split(steps[2]["run"])[-1] == "memgraph-memory" + (url and f" @ git+{url}")


def test_the_epoch_has_the_id_that_the_first_release_gave_it():
    assert derived_id("adoption epoch") == EPOCH_ID

"""Decision records, with the habits of many projects."""

import pytest
from learning import record

from memgraph.features.learn import sources
from memgraph.features.learn.records.finding import read_records
from memgraph.features.learn.repository import Repository
from memgraph.limits import Limits

OLD, NEW = "docs/adr/0001-use-a-queue.md", "docs/adr/0002-use-a-log.md"
MADR = """---
status: accepted
date: 2024-05-06
---
# Use a queue

## Context and Problem Statement

Jobs get lost.

## Considered Options

* A cron job
* A queue
* A queue of our own

## Decision Outcome

Chosen option: "A queue", because a cron job cannot retry.

### Consequences

* Bad, because it is one more service.

## Pros and Cons of the Options

```
status: rejected
```
"""
RST = """.. _ADR-1:

1. Use a queue
==============

Status
------

**Accepted** *2024-05-06*

Context
-------

Jobs get lost.

.. include:: ../../secret.txt

Decision
--------

We will use a queue.
"""


@pytest.fixture
def read(past):
    def read(files):
        for path, text in files.items():
            past.write(path, text)
        repository = Repository(past.root)
        return read_records(repository, sources.documents(repository), Limits())

    return read


def headed(header):
    return f"# Use a queue\n\n{header}\n\n## Context\n\nJobs get lost.\n\n## Decision\n\nWe will use a queue.\n"


def test_a_madr_record_gives_its_reasons_and_rejected_options(read):
    [item] = read({OLD: MADR}).items
    assert (item.title, item.status, item.date.date().isoformat()) == ("Use a queue", "accepted", "2024-05-06")
    assert item.text == 'Chosen option: "A queue", because a cron job cannot retry.'
    assert item.why == "Jobs get lost."
    assert item.consequences == "* Bad, because it is one more service."
    assert item.rejected_options == ("A cron job", "A queue of our own")


def test_restructured_text_is_read_and_includes_nothing(read):
    [item] = read({"docs/decisions/0001-queue.rst": RST, "secret.txt": "hidden"}).items
    assert (item.title, item.status, item.date.day, item.why) == ("Use a queue", "accepted", 6, "Jobs get lost.")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (record(status="Acepted"), "accepted"),
        (record(status="✅ **Approved** on 3 May 2024"), "accepted"),
        (record(status="Under review"), "proposed"),
        (record(status="On hold"), "on hold"),
        (record(status="Accepted, then deprecated in 2024"), "deprecated"),
        (record(status="No longer valid"), "deprecated"),
        (record(status="Not yet accepted"), "proposed"),
        (record(status="已接受"), "accepted"),
        (record(more="\n## Update\n\nThis decision has been reversed.\n"), "reverted"),
        (record(more="\n## Risks\n\nIf this decision is reversed, we migrate.\n"), "accepted"),
        (headed("![](https://img.shields.io/badge/ADR-accepted-green.svg)"), "accepted"),
        (headed("<table><tr><th>Status</th><td>Accepted</td></tr></table>"), "accepted"),
        (headed('!!! warning "Deprecated"\n    See the wiki.'), "deprecated"),
        (headed("Status\n: Rejected"), "rejected"),
        (record(status="Not accepted"), "rejected"),
        (record(status="Superceeded"), "superseded"),
        (record(status="~~Accepted~~ Deprecated"), "deprecated"),
        (record(status="Partly superseded"), "partly superseded"),
        (record(status="Accepted, partially superseded by ADR-9"), "partly superseded"),
        (record(status="Reverted by [a discussion](https://example.org/2)."), "reverted"),
        (record(status="* 2024-01-01 Proposed\n* 2024-02-01 Accepted"), "accepted"),
        (record(status="Proposed\n\nImplemented by: someone"), "proposed"),
        (
            record(status="Accepted\n\nRejected ideas are listed at the end of this record, with the reasons."),
            "accepted",
        ),
        (record(status="- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded"), "accepted"),
        (record(status="Accepted\n\nSuperseded by: none"), "accepted"),
        (record(status="Accepted\n\nSupersedes the old wiki page"), "accepted"),
        (record(more="\nThese ranges have been superseded by newer ones.\n\n- Replaced by a cron job\n"), "accepted"),
        ("---\nstatus: proposed\n---\n" + record(), "accepted"),
        (headed("- Status: rejected <!-- optional -->\n- Date: 2024-05-06"), "rejected"),
        (headed("**Date:** 2024-05-06 **Status:** Accepted"), "accepted"),
        (headed("| | |\n|-|-|\n| Status | Deprecated |"), "deprecated"),
        (headed("| Date | Status | Author |\n|-|-|-|\n| 2024-05-06 | Accepted | x |"), "accepted"),
        (headed("## Status: Accepted"), "accepted"),
        (headed("* Deciders: all\n* Status: accepted\n* Superseded by: -"), "accepted"),
        (headed("Status\n------\nAccepted"), "accepted"),
        (headed("```\nStatus: rejected\n```"), ""),
        (headed("```\nStatus: Rejected\nDate: 2024-05-06\n```"), "rejected"),
        (headed("**Status**\n\nAccepted"), "accepted"),
        (headed("*Accepted* on 2024-05-06"), "accepted"),
        (headed("Author: Bo, Status: Draft<br>Team: Core"), "proposed"),
        (headed("## Status - Accepted"), "accepted"),
        (headed("## Overview\n\n- Status: Accepted"), "accepted"),
        (headed("## Current state\n\nJobs are dropped."), ""),
        (headed("") + "\n## Consequences\n\nFew.\n\n### Status\n\nDecided.\n", "accepted"),
        (headed('Status: <span class="green">Accepted</span>'), "accepted"),
        (headed("![](https://img.shields.io/badge/Status-Under%20Review-yellow)"), "proposed"),
        (headed("Status: Proposed | **Accepted** | Rejected"), "accepted"),
        ("# DEPRECATED: Use a queue\n\n## Decision\n\nA queue.", "deprecated"),
        (record("[API] Use a queue [v2]"), "accepted"),
        (record(status="The proposal was rejected by the team."), "rejected"),
        (record(status="Waiting to be approved"), "waiting to be"),
        (record(status="Proposed 2024-01-01, accepted 2024-02-01"), "accepted"),
        (record(status="| Version | Author | Status |\n|-|-|-|\n| 1 | Bo | Rejected |"), "rejected"),
        (record(status="Accepted\n\nRejected alternatives are below."), "accepted"),
        (record(status="Accepted\n\nDeprecated: N/A\nSuperseded: no"), "accepted"),
        (record(status="Accepted\n\nWill be superseded by ADR-2"), "accepted"),
        (record(status="Accepted\n\n~~Superseded by ADR-2~~"), "accepted"),
        (record(more="\n* Replaced by `kafka-go`.\n"), "accepted"),
        ('+++\ntitle = "x"\nstatus = "accepted"\n+++\n' + headed(""), "accepted"),
    ],
)
def test_status(read, text, status):
    [item] = read({OLD: text}).items
    assert item.status == status
    assert item.kind == ("dead_end" if status == "rejected" else "decision")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (record(status="Superseded by [2. Use a log](0002-use-a-log.md)"), record("Use a log")),
        (record(status="Superseded by [the log](/adr/0002-use-a-log.html#top)"), record("Use a log")),
        (record(status="Superseded by [it](https://example.org/x/blob/main/0002-use-a-log.md)"), record("Use a log")),
        (record(status="Superceded by\nADR 2"), record("Use a log")),
        (record(status="Deprecated in favour of ADR-002"), record("Use a log")),
        (record(status="Superseded by Use a log instead"), record("Use a log instead")),
        (record(status="Superseded\n\nSee [ADR-2](0002-use-a-log.md)"), record("Use a log")),
        (record(status="Accepted. Superseded on 2024-06-01 by ADR-0002."), record("Use a log")),
        (record(more="\n## Update\n\nThis decision has since been replaced by ADR-0002.\n"), record("Use a log")),
        ("---\nsuperseded_by: [2]\n---\n" + record(), record("Use a log")),
        (record(), record("Use a log", "Accepted\n\nSupersedes [1. Use a queue](0001-use-a-queue.md)")),
        (record(), record("Use a log", "Accepted (supersedes ADR-1)")),
        (record(), record("Use a log (supersedes ADR-1)")),
        (record(), record("Use a log", "Accepted\n\nSupersedes:\n\n- ADR-0001")),
        (record(), record("Use a log", "Accepted\n\nDeprecates ADR-0001")),
        (record(), record("Use a log", "Accepted\n\nADR-0001 is superseded by this record.")),
        (record(), headed("| Status | Supersedes |\n|-|-|\n| Accepted | ADR-0001 |")),
        (record(status="Superseded by:\n\n- ADR-0002"), record("Use a log")),
        (record(status="Superseded by [ADR 2](https://wiki.example.org/x)"), record("Use a log")),
        (record(status="Superseded by :ref:`log`"), record("Use a log")),
        (headed("Status: Accepted\n\n## Superseded by ADR-0002"), record("Use a log")),
        (record(), record("Use a log", decision="This ADR supersedes ADR 0001. We use a log.")),
        (record(), "---\nsupersedes:\n  - 0001-use-a-queue\n---\n" + record("Use a log")),
    ],
)
def test_supersession_is_found_at_either_end(read, old, new):
    earlier, later = read({OLD: old, NEW: new}).items
    assert (earlier.status, later.status) == ("superseded", "accepted")
    assert (earlier.links, later.links) == ((), (("supersedes", earlier.key),))


@pytest.mark.parametrize(
    "new",
    [
        record(status="Accepted\n\nAmends [1](0001-use-a-queue.md)"),
        record(status="Proposed\n\nSupersedes ADR-1"),
        record(decision="This ADR in part supersedes ADR-1."),
        record(decision="This supersedes the retry rule of ADR-1."),
        record(decision="Superseding the ADR-0001 behaviour of dropping jobs."),
    ],
)
def test_an_amendment_or_a_proposal_leaves_the_earlier_record_in_force(read, new):
    earlier, later = read({OLD: record(), NEW: new}).items
    assert (earlier.status, later.links) == ("accepted", (("refines", earlier.key),))


def test_two_successors_and_a_shared_number(read):
    files = {
        OLD: record(status="Superseded by ADR-2 and ADR-3"),
        "docs/adr/0002-logos.md": record("Logos"),
        "docs/adr/0002-queue-per-tenant.md": record("One queue for each tenant"),
        "docs/adr/0003-log.md": record("Use a log"),
        "other/adr/0003-fonts.md": record("Fonts"),
    }
    assert [item.title for item in read(files).items if item.links] == ["One queue for each tenant", "Use a log"]


def test_a_log_may_number_its_entries_with_a_letter(read):
    log = "## D-001: A queue\n\nStatus: Superseded by D-002\n\n## D-002: A log\n\nStatus: Accepted\n"
    earlier, later = read({"DECISIONS.md": log}).items
    assert later.links == (("supersedes", earlier.key),)


def test_a_number_names_a_record_of_the_same_series(read):
    files = {
        "api/adr/API-ADR-0001-queue.md": record(),
        "api/adr/API-ADR-0002-log.md": record(status="Accepted\n\nSupersedes API-ADR-0001"),
        "web/adr/0003-fonts.md": record(status="Accepted\n\nSupersedes ADR-2"),
    }
    assert [item.status for item in read(files).items] == ["superseded", "accepted", "accepted"]


def test_records_are_found_wherever_they_lie_and_nothing_else_is(read):
    records = ["design/queue.md", "docs/adr/0004-email-template.md", "docs/adr/0005-x/README.md", "pkg/adr-7.adoc"]
    records += ["site/adr/0001-queue.html.md.erb", "site/adr/queue/index.md"]
    others = [
        "docs/adr/0000-template.md",
        "docs/adr/adr-template.md",
        "docs/adr/NNNN-title.md",
        "docs/adr/README.md",
        "docs/adr/0000-index.md",
        "docs/adr/how-to.md",
        "docs/adr/template-nygard.en.md",
        "docs/adr/examples/0001-first.md",
        ".github/ISSUE_TEMPLATE/adr.md",
        ".claude/commands/adr.md",
        "docs/adr/templates/0001-long.md",
        "pkg/integration-tests/project/docs/adr/0001-first.md",
    ]
    files = dict.fromkeys(records + others, record())
    files["docs/adr/copy-me.md"] = record(status="{proposed | rejected | accepted}")
    files["docs/adr/0000-new.md"] = record("ADR-XXX: Name")
    files["docs/adr/9999-template.md"] = record(status="Proposed")
    files["docs/guide.md"] = "# Guide\n\n## Decision\n\nAsk someone.\n"
    assert [item.source for item in read(files).items] == records


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_record_reads_the_same_however_it_was_saved(read, encoding):
    text = MADR.replace("Jobs get lost.", "Les tâches sont perdues après un redémarrage, ce qui gêne l'équipe.")
    clean = read({OLD: text}).items
    assert read({OLD: text.replace("\n", " \r\n").encode(encoding)}).items == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bytes(range(256)) * 9, "not text"),
        ("---\nstatus: accepted\n# Cut", "no closing ---"),
        ("# A\n<<<<<<< HEAD\nAccepted\n=======\nRejected\n>>>>>>> b\n", "merge conflict"),
        ("---\na: " + "[" * 5_000 + "\n---\n", "MEMGRAPH_MAX_NESTING"),
        ("x" * 1_000_001, "MEMGRAPH_MAX_LEARNED_FILE_BYTES"),
        ("", "no text"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_malformed_record_is_named_and_the_rest_is_read(read, content, cause):
    reading = read({OLD: content, NEW: record()})
    assert [item.source for item in reading.items] == [NEW]
    assert cause in reading.unreadable[OLD]


@pytest.mark.parametrize(
    ("folder", "heading", "old", "new"),
    [
        ("entscheidungen", "Status", "Ersetzt durch [ADR 2](0002-b.md)", "Akzeptiert\n\nErsetzt [ADR 1](0001-a.md)"),
        ("décisions", "État", "Remplacée par l'ADR 2", "Acceptée\n\nRemplace l'ADR 1"),
        ("adr", "Status", "Superseded by [the next][n]\n\n[n]: 0002-b.md", "Accepted"),
    ],
)
def test_supersession_in_other_languages_and_by_a_reference_link(read, folder, heading, old, new):
    files = {f"{folder}/0001-a.md": old, f"{folder}/0002-b.md": new}
    first, second = read({path: f"# Jobs\n\n## {heading}\n\n{status}\n" for path, status in files.items()}).items
    assert (first.status, second.status, second.links) == ("superseded", "accepted", (("supersedes", first.key),))


def test_a_log_in_one_file_gives_a_record_for_each_section(read):
    entry = "## ADR-00{}: {}\n\n**Status:** {}\n\n**Context:** Jobs get lost.\n\n**Decision:** We use it.\n\n"
    text = entry.format(1, "A queue", "Superseded by ADR-002") + entry.format(2, "A log", "Accepted")
    first, second = read({"DECISIONS.md": f"# Decisions\n\n## About\n\nNewest last.\n\n{text}"}).items
    assert (first.title, first.status, first.source) == ("A queue", "superseded", "DECISIONS.md")
    assert (second.text, second.links) == ("We use it.", (("supersedes", first.key),))


def test_keps_and_rfcs_are_records(read):
    kep, rfc = read(
        {
            "keps/node/12-resize/README.md": "# KEP-12: Resize\n\n## Motivation\nRestarts.\n## Proposal\nIn place.",
            "keps/node/12-resize/kep.yaml": "status: implementable\n",
            "rfcs/0002-lanes.md": "- Start Date: 2021-03-04\n\n# Summary\n\nAdd lanes.\n\n# Motivation\n\nSpeed.",
            "rfcs/0000-template.md": "# Summary\n\nOne paragraph.\n\n# Motivation\n\nWhy?",
        }
    ).items
    assert (kep.title, kep.status, kep.text, kep.why) == ("Resize", "accepted", "In place.", "Restarts.")
    assert (rfc.title, rfc.date.year, rfc.text, rfc.why) == ("Lanes", 2021, "Add lanes.", "Speed.")

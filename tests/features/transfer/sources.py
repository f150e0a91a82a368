"""Builds other systems' stores, and runs import and export in this process."""

import hashlib
import json
import sqlite3
from contextlib import closing

from click.testing import CliRunner
from support import commit_files

from memgraph.app.main import program
from memgraph.features.transfer.importing.running import import_path
from memgraph.graph.properties import own_properties
from memgraph.runtime.session import Session
from memgraph.runtime.settings import Settings


def run_import(store, path, project="default", *, dry_run=False, **settings):
    with Session(Settings(store, project, **settings)) as session:
        return import_path(session.for_call(), path, dry_run=dry_run)


def report(store, path, **options):
    return run_import(store, path, **options)["imports"][0]


def command(store, *arguments, code=0):
    done = CliRunner().invoke(program, ["--store", str(store), *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stdout if code == 0 else done.output


def look(store, work, project="default", mode="full"):
    with Session(Settings(store, project, mode=mode)) as session:
        return session.read(work)


def facts(store, project="default"):
    """Nodes and links without ids and times, so that two stores compare."""

    def gather(view):
        nodes = [(n.name, n.model, view.status(n)[:9], own_properties(view.content(n.id))) for n in view.nodes("")]
        return sorted(map(repr, nodes)), sorted((view.in_words(link), link.state) for link in view.links(state=None))

    return look(store, gather, project)


def fingerprint(path):
    files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())
    return {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def assert_adds_nothing(store, path):
    before = commit_files(store)
    assert all(not one["added"] and not one["updated"] for one in run_import(store, path)["imports"])
    assert commit_files(store) == before


def entity(name, kind="person", *observations):
    return {"type": "entity", "name": name, "entityType": kind, "observations": list(observations)}


def relation(source, kind, target):
    return {"type": "relation", "from": source, "to": target, "relationType": kind}


def jsonl(path, *entries):
    path.write_text("\n".join(json.dumps(entry) for entry in entries), encoding="utf-8")
    return path


def database(folder, goal="A goal", **tables):
    """An Understanding Graph project with just the columns that the rows use."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "store.db").unlink(missing_ok=True)
    (folder / "meta.json").write_text(json.dumps({"name": folder.name, "goal": goal}))
    with closing(sqlite3.connect(folder / "store.db")) as connection, connection:
        for table, rows in ({"nodes": [], "edges": []} | tables).items():
            columns = list(dict.fromkeys(["id", *(column for row in rows for column in row)]))
            connection.execute(f"CREATE TABLE {table}({', '.join(map(json.dumps, columns))})")
            for row in rows:
                values = [json.dumps(v) if isinstance(v, list | dict) else v for v in map(row.get, columns)]
                connection.execute(f"INSERT INTO {table} VALUES({', '.join('?' * len(columns))})", values)
    return folder


def node(name, title, trigger="analysis", **more):
    row = {"id": name, "title": title, "trigger": trigger, "why": "Seen", "understanding": f"About {title}"}
    return row | {"active": 1, "created_at": "2025-01-01 10:00:00"} | more


def edge(name, source, kind, target, **more):
    row = {"id": name, "from_id": source, "type": kind, "to_id": target, "why": "Follows"}
    return row | {"active": 1, "created_at": "2025-01-01 10:00:00"} | more


CMG = "https://memory.claude.local/"


def cmg(path, **subjects):
    """Keys are `resource_x`, `concept_x`, `link_x` or a term. A value that starts with @ is an IRI."""
    lines = []
    for key, properties in subjects.items():
        kind = key.partition("_")[0]
        graph = {"resource": key.replace("_", "/"), "concept": "concepts", "link": "links"}.get(kind, "schema")
        for name, value in properties.items():
            predicate = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type" if name == "a" else f"{CMG}ontology#{name}"
            is_iri = value.startswith("@")
            shown = (
                f"<{CMG}ontology#{value[1:].replace('_', '/')}>" if is_iri else json.dumps(value, ensure_ascii=False)
            )
            lines.append(f"<{CMG}ontology#{key.replace('_', '/')}> <{predicate}> {shown} <{CMG}graph/{graph}> .\n")
    path.write_text("".join(lines), encoding="utf-8")
    return path


def page(repository, graph, slug, title, body, parents=(), day=1, **more):
    folder = repository / ".hypergraph" / "graph" / graph
    folder.mkdir(parents=True, exist_ok=True)
    fields = {"slug": slug, "title": title, "created_at": f"2025-02-{day:02}T09:00:00+00:00", "parents": list(parents)}
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in (fields | more).items())
    (folder / f"{slug}.md").write_text(f"---\n{front}---\n{body}\n", encoding="utf-8")


def reconciliation(*mark):
    marks = ", ".join(mark) or "none"
    return f"Top.\n\n## Reconciliation\n\n- high_water_mark: {marks}\n- reconciled_at: 2025-02-03T09:00:00+00:00"


def hypergraph(repository):
    page(repository, "record", "old-root-0001", "Kiln — record", "Start.")
    body = "## What\n\nFired it.\n\n---\n\n```\n## State Impact\nnone: quoted\n```\n\n## State Impact\n\n"
    first = body + "- target: NEW glaze — open\n- target: costs/NEW gas-bill — working"
    page(repository, "record", "hot-kiln-0002", "No", first, ["old-root-0001"], 2, tags=["fire"], artifacts=["a.csv"])
    later = "## State Impact\n\n- target: dull-glaze-0005 — status open → broken\n- target: lost-node-9999 — gone"
    page(repository, "record", "bad-glaze-0003", "Glaze cracked", later, ["hot-kiln-0002", "lost-node-9998"], 4)
    page(repository, "state", "top-state-0004", "Kiln — state", reconciliation("hot-kiln-0002"))
    claim = (
        "Status: open\n\n## Current\n\nUntested [rec: hot-kiln-0002].\n\n## Negative knowledge\n\n"
        "- [scope: stoneware | confidence: high | evidence: hot-kiln-0002] Fast cooling\n  cracks it.\n"
        "- A line in no form\n\n## Provenance\n\n- hot-kiln-0002 — first firing\n\n## Aside\n\nAsk 陶工."
    )
    page(repository, "state", "dull-glaze-0005", "Glaze", claim, ["top-state-0004"], 3)
    page(repository, "costs", "top-costs-0006", "Kiln — costs", reconciliation())
    (repository / ".hypergraph" / "config.yml").write_text(
        "project: kiln\nrecord_root:\n  slug: old-root-0001\nstate_root:\n  slug: top-state-0004\n"
        "epoch:\n  marker: hot-kiln-0002\n"
    )
    (repository / ".hypergraph" / "tags.yml").write_text("version: 1\nrecord:\n- name: fire\n  one_only: true\n")
    return repository

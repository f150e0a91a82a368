"""The installed wheel's page, in headless Chromium."""

import http.server
import json
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from urllib.parse import quote

import pytest
from facades.web.browsing import NARROW, in_a_browser, needs_npm, panel, running, title
from installing import REAL_ENVIRONMENT
from playwright.sync_api import expect
from scenarios import write_harbour
from support import ROOT, cli, commit_files, concept, connect, link, step, store_resource

pytestmark = in_a_browser

NOTIFY = "Wake workers with LISTEN/NOTIFY"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="injected">bold</b>'


def test_search_open_follow_revise_and_forget(visit, example):
    page = visit()
    expect(panel(page, "Frontier")).to_contain_text("Failover recovery")
    expect(panel(page, "Dead ends")).to_contain_text("Polling will last to 200 workers")
    expect(panel(page, "Open questions")).to_contain_text("What wakes a worker")
    expect(panel(page, "Tensions")).to_contain_text("Quick retries")

    page.keyboard.press("/")
    page.keyboard.type("wake wor")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text(NOTIFY)
    page.keyboard.press("Enter")
    expect(title(page)).to_have_text(NOTIFY)
    expect(panel(page, "Origin")).to_contain_text("The load test failed at 60 workers")
    expect(panel(page, "Evidence")).to_contain_text("Load test with 400 workers")
    expect(panel(page, "Revisions").locator("ins").first).to_contain_text("thirty seconds")
    expect(panel(page, "Gates")).to_contain_text("Parsimoniouspasses")

    panel(page, "Links").get_by_role("link", name="Poll the jobs table").click()
    expect(title(page)).to_have_text("Poll the jobs table")
    page.reload()
    expect(page.locator(".banner")).to_contain_text(f"Superseded by {NOTIFY}")

    page.get_by_role("button", name="Revise").click()
    page.get_by_role("dialog").get_by_role("textbox", name="Understanding").fill("Each worker polls twice a second.")
    page.get_by_role("dialog").get_by_role("textbox", name="Why").fill("The code says so")
    page.keyboard.press("Enter")
    expect(panel(page, "Revisions").locator("ins").first).to_have_text("twice")

    page.get_by_role("button", name="Forget").click()
    page.keyboard.type("It confuses newcomers")
    page.keyboard.press("Enter")
    expect(page.locator(".banner")).to_contain_text("It confuses newcomers")
    assert "Poll the jobs table" not in [hit["name"] for hit in example.search("poll the jobs table")]
    assert example.call("graph_history")["commits"][0]["message"].startswith("Forgot Poll the jobs table")


def test_doubts_and_scheduled_links_are_marked(visit, project):
    harbour = project
    write_harbour(harbour)
    for rival in ("Push jobs", "Stream jobs"):
        store_resource(harbour, "Decision", rival, rationale=f"{rival} is quicker")
        link(harbour, rival, "supersedes", "Poll the queue")
    link(harbour, "Push jobs", "uses", "Redis", metadata={"linkValidFrom": "2999-01-01"})
    page = visit()
    expect(panel(page, "In doubt")).to_contain_text("” also supersedes “Poll the queue”")
    panel(page, "In doubt").get_by_role("link", name="Push jobs").click()
    expect(page.locator(".banner")).to_contain_text("CONFLICT: “Stream jobs” also")
    expect(panel(page, "Links").get_by_role("listitem").filter(has_text="Redis")).to_contain_text("scheduled")
    expect(panel(page, "Supersession")).to_contain_text("CONFLICT")


def test_settle_a_conflict_and_read_a_record_and_a_document(visit, example):
    page = visit()
    other = panel(page, "Conflicts").locator(".side p").last.inner_text()
    page.get_by_role("button", name="Keep: Other branch").click()
    page.get_by_role("button", name="Settle").click()
    expect(panel(page, "Conflicts")).to_have_count(0)
    assert example.recall("Ada")["properties"]["role"] == other

    panel(page, "Frontier").get_by_role("link", name="Failover recovery").click()
    panel(page, "Text").get_by_role("link").click()
    expect(panel(page, "Text")).to_contain_text("Failover recovery is a new claim, and broken")
    expect(page.get_by_role("button", name=re.compile("Forget|Revise"))).to_have_count(0)

    page.keyboard.type("gd")
    page.get_by_role("link", name="How jobs reach workers").click()
    expect(page.locator("article h2")).to_have_text(["Waking", "Claiming", "When jobs wait"])
    expect(page.locator("article")).to_contain_text("FOR UPDATE SKIP LOCKED")


@needs_npm
def test_the_slider_the_legend_and_both_pictures(visit, example):
    page = visit("graph")
    labels = page.locator(".labels span")
    expect(labels.nth(8)).to_be_visible()  # which names have room depends on the layout
    page.get_by_role("slider").fill("3")
    expect(page.locator(".contents summary")).to_have_text("List of 3 nodes")
    page.get_by_role("slider").press("ArrowLeft")
    expect(labels).to_have_count(2)
    assert sorted(labels.all_inner_texts()) == ["Ada", "Harbour"] and "at=" in page.url

    page.reload()
    expect(page.get_by_role("slider")).to_have_value("2")
    page.get_by_role("button", name="Model", exact=True).click()
    page.get_by_role("group", name="Legend").get_by_role("button", name="Person").click()
    expect(labels).to_have_text(["Harbour"])

    page.get_by_role("button", name="Now").click()
    page.get_by_role("button", name="3D").click()
    expect(page.locator(".scene-container canvas")).to_be_visible()
    expect(labels.nth(8)).to_be_visible()
    page.locator(".contents summary").click()
    page.locator(".contents").get_by_role("button", name="Parcelway").click()
    page.get_by_role("link", name="Open").click()
    expect(title(page)).to_have_text("Parcelway")


def test_a_large_graph_opens_region_by_region(visit, folder, store, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.corpus import write_store

    write_store(store, 320)
    shutil.copytree(store / "default/commits", folder / "commits")
    page = visit("graph")
    expect(page.locator(".trail")).to_contain_text("320 nodes in")
    if not page.locator(".contents li").first.is_visible():
        page.locator(".contents summary").click()
    size = page.locator(".contents small").first.inner_text()
    page.locator(".contents button").first.click()
    expect(page.locator(".contents summary")).to_contain_text(f"List of {size} nodes and")
    page.go_back()
    expect(page.locator(".trail")).to_contain_text("320 nodes in")


def test_the_console_runs_every_example_and_explains_a_mistake(visit, example):
    example.call("memory_forget", {"name": "Femi", "reason": "Left"})
    page = visit("query")
    examples = page.get_by_role("group", name="Examples").get_by_role("button")
    expect(examples).to_have_count(6)
    for button in examples.all():
        button.click()
        expect(panel(page, "Results").locator("tbody tr").first).to_be_visible()
    page.get_by_label("SPARQL query").fill("SELEKT")
    page.get_by_role("button", name="Run").click()
    expect(page.locator(".banner")).to_contain_text("SPARQL")
    page.get_by_label("SPARQL query").fill("SELECT ?company { ?company a mem:Company }")
    page.keyboard.press("Control+Enter")
    page.reload()
    panel(page, "Results").get_by_role("link", name="Parcelway").click()
    expect(title(page)).to_have_text("Parcelway")


def test_another_process_s_commits_appear_from_an_empty_store_on(open_page, own_server, store):
    def write(name, *options):
        params = {"model": "Task", "properties": {"name": name}, "agent_name": "night-shift"}
        cli(*options, "call", "memory_store_resource", json.dumps(params), store=store)

    page = open_page(own_server("--store", store, "ui", "--no-browser"))
    expect(title(page)).to_have_text("Nothing is remembered yet")
    write("Oil the crane")
    expect(panel(page, "Recent commits")).to_contain_text("Oil the crane")
    page.get_by_role("navigation").get_by_role("link", name="Timeline").click()
    expect(page.locator(".commit")).to_have_count(1)
    write("Paint the quay")
    expect(page.locator(".commit").first).to_contain_text("Paint the quay")
    expect(panel(page, "Commits by agent").locator(".mark")).to_have_count(2)

    write("Count the gulls", "--project", "birds")
    page.get_by_label("Project").select_option("birds")
    expect(page.locator(".commit")).to_have_text([re.compile("Count the gulls")])
    page.get_by_role("link", name="Count the gulls", exact=True).click()
    expect(title(page)).to_have_text("Count the gulls")


def test_a_memory_of_plain_facts_shows_what_it_holds(visit, project):
    project.call("memory_store_resource", {"model": "Person", "properties": {"name": "Ada", "notes": "Tea.\n" * 80}})
    page = visit("node/Ad")
    page.get_by_role("link", name="Search for it").click()
    expect(page.locator(".card .name")).to_have_text(["Ada"])
    page.keyboard.type("gg")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Person")
    page.keyboard.type("gh")
    expect(page.get_by_role("group", name="Models")).to_have_text("Person1")
    panel(page, "Newest").get_by_role("link", name="Ada").click()
    panel(page, "Text").get_by_role("button", name="Show all").click()
    expect(panel(page, "Text").locator(".folded")).to_have_count(0)


def test_markup_stays_text_in_every_view(visit, project, folder):
    text = f"{MARKUP}\n\nSee {MARKUP} [this](javascript:window.ran=1) ![that](http://127.0.0.1:9/x.png)"
    references = [{"url": "javascript:window.ran=1", "title": MARKUP}]
    done = project.batch(
        [
            concept(MARKUP, "question", MARKUP + "!", MARKUP, references=references),
            step("doc_create", title=MARKUP, content=text, isDocRoot=True, expressesIds=["$0.id"]),
            connect("$0.id", "$1.id", "learnedFrom", MARKUP),
        ],
        message=MARKUP,
        agent=MARKUP,
    )
    node, document = (
        hit["id"] for hit in sorted(project.search("onerror"), key=lambda hit: hit["model"] == "Document")
    )
    page = visit()
    views = ["", "timeline", "documents", "kind/question", "search?q=onerror", f"graph?node={node}", f"node/{node}"]
    views += [
        f"node/{document}",
        f"document/{document}",
        f"commit/{done['commit']['id']}",
        f"node/{quote(MARKUP[:40], '')}",
    ]
    for view in [*views, "query?q=" + quote("SELECT * { ?node mem:name ?name }")]:
        page.evaluate("location.hash = '#/nowhere'")
        expect(page.locator("main")).to_contain_text("There is no such page")
        address = f"#/{view}{'&' if '?' in view else '?'}project={folder.name}"
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator("main")).to_contain_text(MARKUP[:40])
        assert page.locator("main :is(img, script, #injected, [href^='javascript'])").count() == 0, view
    page.get_by_role("combobox", name="Search the memory").fill("onerror")
    expect(page.get_by_role("listbox")).to_contain_text(MARKUP)
    assert page.evaluate("window.ran") is None


def test_the_policy_stops_markup_that_got_through(browser, shared_server):
    address = shared_server()
    with browser.new_page() as page:
        policy = page.goto(address).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "script-src 'self';" in policy and "unsafe" not in policy
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("markup => { document.body.innerHTML = markup }", MARKUP)


def test_a_page_of_another_origin_cannot_write(browser, installed, harbour, store, tmp_path):
    (tmp_path / "site").mkdir()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    before = commit_files(store)
    attempts = """async address => {
        const body = JSON.stringify({node: "Ada", why: "x"}), url = address + "/api/forget";
        const json = await fetch(url, {method: "POST", body, headers: {"Content-Type": "application/json"}})
            .then(answer => answer.status, () => "blocked");
        await fetch(url, {method: "POST", body, mode: "no-cors"}).catch(() => {});
        return json;
    }"""
    with (
        running(installed, "--store", store, "ui", "--no-browser") as address,
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site,
        browser.new_page() as page,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        assert page.evaluate(attempts, address) == "blocked"
        site.shutdown()
        assert commit_files(store) == before
        page.goto(address)
        assert page.evaluate(attempts, address) == 200


def test_serve_shows_the_page_behind_its_token_in_a_narrow_dark_window(open_page, own_server, example, folder):
    options = ("--port", "0", "--token", "sesame", "--read-only")
    address = own_server("--store", folder.parent, "--project", folder.name, "serve", *options)
    page = open_page(f"{address}/?token=sesame", viewport=NARROW, color_scheme="dark")
    expect(panel(page, "Conflicts")).to_be_visible()
    assert "sesame" not in page.url
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    for view, shows in (("graph", ".legend"), ("timeline", ".commit"), ("query", ".editor"), ("node/Ada", ".conflict")):
        page.evaluate("view => { location.hash = '#/' + view }", view)
        expect(page.locator(shows).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    expect(page.get_by_role("button", name=re.compile("Forget|Revise|Keep|Add note"))).to_have_count(0)
    page.get_by_role("button", name="Switch to the light theme").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_built_without_node_the_page_says_how_to_get_the_picture(browser, example, folder, tmp_path):
    source, left_out = tmp_path / "source", shutil.ignore_patterns("vendor", "__pycache__")
    for name in ("memgraph", "ontology", "hooks", "skills", "scripts"):
        shutil.copytree(ROOT / name, source / name, ignore=left_out)
    for name in ("pyproject.toml", "hatch.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    (tmp_path / "no programs").mkdir()
    environment = REAL_ENVIRONMENT | {"PATH": str(tmp_path / "no programs")}
    install = ["pip", "install", "--no-deps", "--python", sys.executable, "--target", tmp_path / "site", source]
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *install], env=environment, check=True)
    start = "import sys; sys.path.insert(0, sys.argv.pop(1)); from memgraph.app.main import main; main()"
    place = ("--store", folder.parent, "--project", folder.name)
    with (
        running(sys.executable, "-c", start, tmp_path / "site", *place, "ui", "--no-browser") as address,
        browser.new_page() as page,
    ):
        page.goto(f"{address}/#/graph")
        expect(page.locator(".overlay")).to_contain_text("Install Node.js")
        expect(page.locator(".contents").get_by_role("button", name="Parcelway")).to_be_visible()
        page.goto(f"{address}/#/document/How jobs reach workers")
        expect(page.locator("article")).to_contain_text("**one PostgreSQL table**")
        page.goto(f"{address}/#/query?q=" + quote("ASK {"))
        expect(page.locator(".banner")).to_contain_text("Line 1, column 5")
        assert page.get_by_label("SPARQL query").evaluate("area => area.selectionStart") == 4

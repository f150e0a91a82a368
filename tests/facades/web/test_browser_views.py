"""What the views show of long, branching, busy and imported memories."""

import re

import pytest
from facades.web.browsing import NARROW, button, go, in_a_browser, needs_npm, panel, running, title
from features.transfer.sources import hypergraph, run_import
from features.transfer.sources import page as write_page
from playwright.sync_api import expect
from support import concept, connect, link, step, store_resource

from memgraph import Memory

pytestmark = in_a_browser


def tasks(amount):
    return [step("memory_store_resource", model="Task", properties={"name": f"Job {n}"}) for n in range(amount)]


def test_one_decision_in_place_of_two_is_a_tree(visit, project):
    for name in ("Poll by cron", "Poll by hand", "Push jobs", "Stream jobs"):
        store_resource(project, "Decision", name, rationale=f"Why not {name}")
    for newer, older in (("Push jobs", "Poll by cron"), ("Push jobs", "Poll by hand"), ("Stream jobs", "Push jobs")):
        link(project, newer, "supersedes", older)
    succession = panel(visit("node/Stream jobs"), "Supersession")
    expect(succession.locator("> ol > li > p:first-child")).to_have_text(["Stream jobs", "Push jobs"])
    branches = succession.locator("ol ol")
    expect(branches).to_have_count(2)
    assert sorted(branches.get_by_role("link").all_inner_texts()) == ["Poll by cron", "Poll by hand"]


@pytest.fixture
def imported(tmp_path, folder):
    """A claim of February 3rd, whose dead end rests on a record of the 4th."""
    repository = hypergraph(tmp_path / "kiln")
    claim = (
        "Status: broken\n\n## Current\n\nThe last word.\n\n## Negative knowledge\n\n"
        "- [scope: stoneware | confidence: high | evidence: bad-glaze-0003] Fast cooling cracks it.\n\n"
        "## Provenance\n\n- hot-kiln-0002 — first firing"
    )
    write_page(repository, "state", "dull-glaze-0005", "Glaze", claim, ["top-state-0004"], 3)
    run_import(folder.parent, repository, folder.name)


def test_the_slider_shows_an_import_no_earlier_than_it_was_known(visit, imported):
    page = visit("graph")
    page.locator(".contents summary").click()
    listed, slider, seen = page.locator(".contents li"), page.get_by_role("slider"), []
    commits = int(slider.get_attribute("max"))
    for position in range(1, commits + 1):
        slider.fill(str(position))
        expect(page.locator(".caption")).to_contain_text(f"{position} of {commits}")
        seen.append(listed.all_inner_texts())
    early = [names for names in seen if "Glaze cracked" not in names]
    assert any("Glaze" in names for names in early) and "Fast cooling cracks it." in seen[-1]
    assert not any("Fast cooling cracks it." in names for names in early)

    button(page.locator(".contents"), "Glaze").click()
    expect(page.locator(".selection")).to_contain_text("The last word.")
    expect(page.locator(".selection")).not_to_contain_text("as of the import")
    slider.fill(str(len(early)))
    expect(page.locator(".selection")).to_contain_text("known only as of the import")


def test_home_of_an_import_says_each_thing_once(visit, imported):
    page = visit()
    expect(panel(page, "Recent commits")).to_contain_text("Record: Glaze cracked")
    assert panel(page, "Dead ends").inner_text().count("Fast cooling") == 1
    go(page, ["kind", "Record"])
    expect(page.locator(".card .text").filter(has_text="Fired it")).to_have_text(re.compile("^Fired it"))
    go(page, ["search", "", {"q": "fired"}])
    expect(page.locator(".card .text").filter(has_text="Fired it")).to_have_text(re.compile("^Fired it"))


@needs_npm
def test_the_console_marks_a_mistake_and_keeps_what_was_typed(visit, project, folder):
    store_resource(project, "Person", "Ada")
    with Memory(folder.parent, project=f"{folder.name}-other") as other:
        store_resource(other, "Person", "Femi")
    page = visit("query")
    editor = page.get_by_label("SPARQL query")
    for line, column, marked in (
        ("WHERE { ?s ?p ?o", 7, "{"),
        ("{ ?s ?p ?o } }", 14, "}"),
        ("{ ?s ?p ?o FILTER(?o > (1) }", 18, "("),
        ('{ ?s ?p [ ?q "}" }', 9, "["),
        ('{ ?s ?p "Ada }', 9, '"'),
        ("{ ?s foaf:name ?o }", 6, "foaf:"),
    ):
        editor.fill(f"SELECT * # it's (one\n{line}")
        page.keyboard.press("Control+Enter")
        expect(page.locator(".banner")).to_contain_text(f"Line 2, column {column}.")
        expect(page.locator(".mistake")).to_have_text(marked)

    editor.fill("SELECT ?n { ?s mem:name ?n ")
    page.keyboard.type("} # gg/n")  # keys that mean something elsewhere
    typed = "SELECT ?n { ?s mem:name ?n } # gg/n"
    page.get_by_label("Project").select_option(f"{folder.name}-other")
    expect(page).to_have_title(re.compile("-other"))
    expect(editor).to_have_text(typed)
    button(page, "Forgotten").click()
    button(page, "Open questions").click()
    page.get_by_role("group", name="Your earlier queries").get_by_role("button").click()
    expect(editor).to_have_text(typed)
    expect(panel(page, "Results")).to_contain_text("Femi")


def test_a_commit_of_records_and_a_settled_conflict_read_as_words(visit, example):
    example.call("memory_settle_conflict", {"node": "Ada", "keep": "other"})
    page = visit("node/Launch rehearsal")
    panel(page, "Origin").locator("a.id").click()
    changes = panel(page, "Changes")
    impact = changes.locator("dd p").filter(has_text="is a new claim, and working: Jobs reach a worker")
    expect(impact.get_by_role("link")).to_have_text("Job delivery")
    expect(changes.get_by_text(re.compile(r"\d+ bookkeeping changes"))).to_be_visible()
    raw = re.compile(r'[{}]|\["|[0-9a-f]{16}|[0-9a-f]{8}-|urn:|sys:|rec:')
    assert not raw.search(changes.inner_text())
    go(page, ["timeline"])
    page.locator(".commit .name").first.click()
    expect(changes).to_contain_text("Two branches disagreed about role")
    assert not raw.search(changes.inner_text())


def test_a_bookmark_outlasts_a_restart_on_another_project(installed, open_page, store):
    for project, name in (("quay", "Ada"), ("birds", "Gull")):
        with Memory(store, project=project) as memory:
            store_resource(memory, "Person", name)
    with running(installed, "--store", store, "--project", "quay", "ui", "--no-browser") as address:
        page = open_page(address)
        panel(page, "Newest").get_by_role("link", name="Ada").click()
        bookmark = page.url.removeprefix(address)
        page.close()
    with running(installed, "--store", store, "--project", "brids", "ui", "--no-browser") as address:
        page = open_page(address + bookmark)
        expect(title(page)).to_have_text("Ada")
        page.goto(f"{address}/#/?project=qauy")
        expect(page.locator("main")).to_contain_text("There is no project 'qauy'. Did you mean quay")
        page.get_by_role("link", name="Go home").click()
        expect(title(page)).to_have_text("There is no project “brids” yet")
        page.close()


def test_back_returns_to_the_place_after_show_more(visit, project):
    passages = [step("doc_create", title=f"Part {n}", content=f"Text {n}", parentId="$0.id") for n in range(205)]
    project.batch([step("doc_create", title="Log", content="All", isDocRoot=True), *passages], message="Wrote")
    for task in tasks(55):
        project.call(task["tool"], task["params"])
    page = visit()
    for view, links in (
        (["kind", "Task"], ".card .name"),
        (["document", "Log"], ".part h2 a"),
        (["timeline"], ".commit .name"),
    ):
        go(page, view)
        more = page.get_by_role("button", name=re.compile("Show (more|older)"))
        more.click()
        expect(more).to_be_hidden()
        last, amount = page.locator(links).last, page.locator(links).count()
        last.scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        last.click()
        expect(page.locator(links)).to_have_count(0)
        page.go_back()
        expect(page.locator(links)).to_have_count(amount)
        assert page.evaluate("scrollY") == top > 0
        go(page, ["forgotten"])
        expect(title(page)).to_have_text("Forgotten")


@needs_npm
def test_a_graph_of_200_nodes_names_its_hubs_and_finds_any_node(visit, project):
    hubs = ["Redis", "Kafka", "Nginx", "Consul"]
    steps = [step("memory_store_resource", model="Technology", properties={"name": hub}) for hub in hubs]
    project.batch([*steps, *tasks(195)], message="Jobs", agent="planner")
    project.batch([connect(f"Job {n}", hubs[n % 4], "uses") for n in range(195)], message="Uses")
    project.batch([step("memory_store_resource", model="Task", properties={"name": "Oil"})], message="Oil", agent="b")
    page = visit("graph", reduced_motion="reduce")
    for hub in hubs:
        expect(page.locator(".labels").get_by_text(hub)).to_be_visible()

    page.locator(".contents summary").click()
    page.get_by_label("Filter the list").fill("job 137")
    expect(page.locator(".contents li")).to_have_text(["Job 137"])
    page.locator(".contents button").click()
    page.wait_for_function("""() => {
        const box = selector => document.querySelector(selector)?.getBoundingClientRect();
        const label = box(".labels .strong"), stage = box(".stage");
        return label && Math.abs(label.x + label.width / 2 - stage.x - stage.width / 2) < 50
            && Math.abs(label.y - stage.y - stage.height / 2) < 30;
    }""")

    legend = page.get_by_role("group", name="Legend").get_by_role("button")
    expect(legend).to_have_text(["Task196", "Technology4"])
    page.get_by_label("Agent").select_option("b")
    expect(legend).to_have_text(["Task1"])


def test_a_busy_agent_hides_no_other(visit, project):
    def colour():
        return lanes.get_by_role("link", name="night-shift").locator("i").evaluate("i => i.style.cssText")

    project.batch([concept("Gulls nest on the crane")], message="Seen", agent="night-shift")
    page = visit("timeline")
    lanes = panel(page, "Commits by agent")
    first = colour()
    for task in tasks(52):
        project.batch([task], message="Busy", agent="busy")
    page.reload()
    expect(lanes).to_contain_text("1 commit, the last")
    assert colour() == first
    lanes.get_by_role("link", name="night-shift").click()
    expect(page.locator(".commit .name")).to_have_text(["Seen"])


def test_a_passage_counts_the_ideas_left_out_and_a_paragraph_has_no_heading(visit, project):
    ideas = [f"${n}.id" for n in range(15)]
    root = step("doc_create", title="Log", content="All", isDocRoot=True)
    paragraph = step(
        "doc_create",
        title="Working title",
        content="It rained.",
        level="paragraph",
        parentId="$15.id",
        expressesIds=ideas,
    )
    project.batch([*tasks(15), root, paragraph], message="Wrote")
    page = visit("document/Log")
    expect(page.get_by_label("Ideas in this passage").get_by_role("link")).to_have_count(13)
    assert "Working title" not in page.locator("main").inner_text()
    page.get_by_role("link", name="3 more").click()
    expect(title(page)).to_have_text("Working title")


def test_every_tab_and_the_graph_s_selection_fit_a_narrow_window(visit, example):
    page = visit("graph", viewport=NARROW)
    expect(page.locator(".contents summary")).to_be_visible()
    for tab in page.get_by_role("navigation", name="Views").get_by_role("link").all():
        expect(tab).to_be_in_viewport(ratio=1)
    if not page.locator(".contents li").first.is_visible():
        page.locator(".contents summary").click()
    button(page.locator(".contents"), "Parcelway").click()
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator(".selection")).to_be_in_viewport(ratio=1)

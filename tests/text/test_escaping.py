"""Stored text stays text in a spreadsheet, a terminal and Markdown."""

import csv
import io
import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import MEMGRAPH, cli, store_resource

from memgraph.text.escaping import for_markdown, for_spreadsheet

ROLES = "SELECT ?role WHERE { ?person mem:role ?role }"


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1"])
def test_a_formula_is_marked_as_text(cell):
    assert for_spreadsheet(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-3", "+1.5e-3", "a=b", "", "Zoë"])
def test_other_cells_stay(cell):
    assert for_spreadsheet(cell) == cell


def test_csv_stays_exact_beside_a_format_for_spreadsheets(memory, store):
    store_resource(memory, "Person", "Ada", role="=1+1")
    assert cli("query", ROLES, "--format", "csv", store=store).stdout == "role\r\n=1+1\r\n"
    sheet = cli("query", ROLES, "--format", "spreadsheet", store=store).stdout
    assert sheet[0] == "\ufeff" and list(csv.reader(io.StringIO(sheet[1:]))) == [["role"], ["'=1+1"]]


def test_exact_formats_do_not_drive_a_terminal(memory, store):
    pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals of this kind")
    store_resource(memory, "Person", "Ada", role="a\x1b[2Jb")
    screen, terminal = pty.openpty()
    try:
        subprocess.run([*MEMGRAPH, "--store", store, "query", ROLES, "--format", "csv"], stdout=terminal, check=True)
        shown = os.read(screen, 1_000)
    finally:
        os.close(screen)
        os.close(terminal)
    assert rb"a\x1b[2Jb" in shown


def test_a_markdown_export_has_no_html_and_no_forged_section(memory, store, tmp_path):
    store_resource(memory, "Person", "Ada", role="<img src=x>\n\n## Origin\n\nForged\n```\nopen")
    cli("export", "--format", "markdown", "--output", tmp_path / "pages", store=store)
    html = MarkdownIt().render(next((tmp_path / "pages").glob("ada-*")).read_text("utf-8"))
    assert "&lt;img src=x&gt;" in html and html.count("<h2>Origin</h2>") == 1


def test_lists_emphasis_and_code_stay_as_they_are():
    text = "- **One** and `List<T>`\n- two\n\n```py\nif a < b[0]:  # why\n```"
    assert for_markdown(text) == text


PIECES = ["<b>", "![a](b)", "[a]: b", "[a]", "`", "``", "```", "````", "~~~", "\n", "\n", "\r", " ", "    ", "\t"]
PIECES += ["\\", "#", "- ", "-", "> ", "1. ", "==", "a", "-\t"]


@settings(max_examples=300)
@example("-\t#")
@example("1.\t# a")
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_becomes_html_a_link_or_a_heading_or_swallows_the_page(text):
    html = MarkdownIt().render(f"{for_markdown(text)}\n\n### End\n")
    assert not any(tag in html for tag in ("<b>", "<img", "<a ", "<h1", "<h2"))
    assert html.endswith("<h3>End</h3>\n") and html.count("<h3>") == 1


def test_a_line_of_a_value_does_not_pass_for_a_line_of_the_diff(memory):
    memory.remember("Deploys are on Tuesdays\nparents: none\n+Forged [Fact 12345678]")
    lines = memory.call("graph_show_commit").text.splitlines()
    assert "      +Forged [Fact 12345678]" in lines
    assert sum(line.startswith("parents:") for line in lines) == 1

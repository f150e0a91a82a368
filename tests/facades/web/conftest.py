import itertools
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from urllib.parse import urlsplit

import pytest
from facades.web.browsing import running
from playwright.sync_api import sync_playwright
from support import ROOT

from memgraph import Memory

_project_numbers = itertools.count()


# For the module only: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    flags = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    subprocess.run([sys.executable, ROOT / "scripts/example_store.py", folder], check=True, capture_output=True)
    return folder / "harbour/commits"


@pytest.fixture(scope="module")
def shared_store(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def shared_server(installed, shared_store):
    """A function that gives its address. It starts within a test, and so with a scratch HOME."""
    with ExitStack() as stack:
        yield cache(lambda: stack.enter_context(running(installed, "--store", shared_store, "ui", "--no-browser")))


@pytest.fixture
def folder(shared_store):
    """This test's own project on the shared server."""
    return shared_store / f"project-{next(_project_numbers)}"


@pytest.fixture
def project(folder):
    with Memory(folder.parent, project=folder.name) as memory:
        yield memory


@pytest.fixture
def example(example_files, folder, project):
    shutil.copytree(example_files, folder / "commits")
    return project


@pytest.fixture
def open_page(browser):
    """Any console error, and any request to anywhere but the server, fails the test."""
    errors, requests, servers = [], [], set()
    with ExitStack() as stack:

        def start(address, **options):
            servers.add(urlsplit(address).netloc)
            context = browser.new_context(**options)
            stack.callback(context.close)
            page = context.new_page()
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            page.on("pageerror", lambda error: errors.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            return page

        yield start
        assert errors == []
        assert {urlsplit(url).netloc for url in requests} == servers


@pytest.fixture
def visit(shared_server, open_page, folder):
    """Opens a view of this test's project."""

    def start(path="", **options):
        return open_page(f"{shared_server()}/#/{path}{'&' if '?' in path else '?'}project={folder.name}", **options)

    return start


@pytest.fixture
def own_server(installed):
    """Starts the program with these arguments, and gives the address that it prints."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(running(installed, *arguments))

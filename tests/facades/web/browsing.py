"""Helpers of the tests that drive the page."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

in_a_browser = [pytest.mark.installed, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")]
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="without npm, the wheel has no third-party JavaScript")
NARROW = {"width": 360, "height": 700}
expect.set_options(timeout=30_000)


@contextmanager
def running(*command):
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            said = server.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+", said)
            assert address, said
            yield address[0]
        finally:
            server.terminate()
            assert "Traceback" not in server.stdout.read()


def title(page):
    return page.get_by_role("heading", level=1)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def go(page, view):
    """Stays in the project."""
    page.evaluate("view => import('./static/route.js').then(({ href }) => { location.hash = href(...view) })", view)


def fill_in(page, verb, **fields):
    """Fills in the open dialog by its labels, and submits it."""
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_role("textbox", name=re.compile(f"^{label}")).fill(text)
    button(dialog, verb).click()

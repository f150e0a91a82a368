"""Bringing in the page's third-party JavaScript."""

import json
import runpy
import shutil
import socket

import pytest
from installing import REAL_ENVIRONMENT
from support import ROOT, git

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")
bring_in = runpy.run_path(str(ROOT / "scripts/web_libraries.py"))["bring_in"]


@pytest.fixture
def web(tmp_path):
    package = json.loads((ROOT / "memgraph/facades/web/package.json").read_text())
    package["bundles"] = {"marked": package["bundles"]["marked"]}
    (tmp_path / "package.json").write_text(json.dumps(package))
    (tmp_path / "static").mkdir()
    return tmp_path


def test_an_unreachable_registry_is_reported_not_raised(web, monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("npm_config_registry", f"http://127.0.0.1:{unanswered.getsockname()[1]}/")
        monkeypatch.setenv("npm_config_cache", str(web / "cache"))
        assert "npm pack failed" in bring_in(web)
    assert not any(web.glob("static/**/*.js"))


@pytest.mark.installed
def test_a_package_that_differs_from_its_pin_is_left_out(web, monkeypatch):
    monkeypatch.setenv("HOME", REAL_ENVIRONMENT.get("HOME", ""))
    (web / "package.json").write_text((web / "package.json").read_text().replace("sha512-", "sha512-A"))
    assert "pinned checksum" in bring_in(web)
    assert not any(web.glob("static/**/*.js"))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a checkout")
def test_no_third_party_file_is_committed():
    assert git(ROOT, "-c", "safe.directory=*", "ls-files", "memgraph/facades/web/static/vendor") == ""

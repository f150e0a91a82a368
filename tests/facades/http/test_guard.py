import hashlib
import re

import pytest
from serving import TOKENS, http, person, served
from support import cli, commit_files

from memgraph import InvalidInput, Refused
from memgraph.app.team_server import team_server
from memgraph.facades.http.addresses import Addresses
from memgraph.facades.http.sessions import SharedSession
from memgraph.facades.http.tokens import Grant, Tokens, digest
from memgraph.limits import Limits
from memgraph.runtime.settings import Settings


@pytest.fixture
def paths(store):
    """Every route that the server has, and one that it lacks."""
    routes = team_server(SharedSession(Settings(store)), "127.0.0.1", Tokens())._app.routes
    found = [re.sub(r"{.*?}", "memory_reflect", route.path) or "/" for route in routes]
    assert {"/mcp", "/sparql", "/health"} < {*found}
    return [*found, "/no-such-route"]


def test_every_route_checks_token_host_origin_and_size(harbour, store, token_file, paths):
    good = {"Authorization": "Bearer writer-token"}
    refusals = [
        (401, {}),
        (401, {"Authorization": "Bearer wrong"}),
        (401, {"Authorization": "Bearer"}),
        (401, {"Authorization": "Bearer writer-toke"}),
        (401, {"Authorization": "Bearer wrïter".encode()}),
        (401, {"Authorization": "writer-token"}),
        (401, {"Authorization": "Basic !"}),
        (401, {"Authorization": f"Bearer {digest('writer-token')}"}),
        (421, good | {"Host": "other.example"}),
        (403, good | {"Origin": "http://other.example"}),
        (403, good | {"Origin": "http://127.0.0.1:1"}),
        (403, good | {"Origin": "null"}),
        (403, good | {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}),
    ]
    with served(store, Tokens(file=token_file), limits=Limits(max_source_bytes=2)) as url, http(url) as client:
        for path in paths:
            for method in ("GET", "POST"):
                for status, headers in refusals:
                    assert client.request(method, path, headers=headers).status_code == status, (path, headers)
            assert client.post(path, headers=good, content=b" " * 2_000_100).status_code == 413
            assert client.get(path, headers=good | {"Origin": url}).status_code not in (401, 403, 421, 500)
        undeclared = client.post("/mcp", headers=good, content=(b" " * 100_000 for _ in range(21)))
        assert undeclared.status_code == 413
        assert "MEMGRAPH_MAX_SOURCE_BYTES" in undeclared.text
        assert client.get("/health", headers=good).json()["status"] == "ok"
        assert client.get("/health").headers["www-authenticate"].startswith("Bearer")


def test_a_browser_trades_its_token_for_a_cookie_with_the_same_rights(url, store, token_file):
    with http(url) as browser:
        assert browser.get("/health?token=wrong").status_code == 401
        assert browser.get(f"{url}//other.example/?token=reader-token").headers["location"] == "./"
        reply = browser.get("/health?token=reader-token&project=a")
        assert (reply.status_code, reply.headers["location"]) == (303, "./health?project=a")
        assert "HttpOnly" in reply.headers["set-cookie"]
        assert "reader-token" not in reply.headers["set-cookie"]
        assert browser.post("/call/memory_recall", json={"name": "Ada"}).status_code == 200
        assert browser.post("/call/memory_store_resource", json=person("Bo")).status_code == 403
        token_file.write_text(TOKENS.replace("reader-token", "another-token"))
        assert browser.get("/health").status_code == 401


def test_tokens_change_without_a_restart_and_a_broken_file_lets_nobody_in(url, token_file):
    def status(token):
        with http(url, token) as client:
            return client.get("/health").status_code

    token_file.write_text(f'[new]\nsha256 = "{hashlib.sha256(b"new-token").hexdigest().upper()}"\n')
    assert (status("new-token"), status("writer-token")) == (200, 401)
    token_file.write_text("[new")
    assert (status("new-token"), status(None)) == (401, 401)
    token_file.unlink()
    assert (status("new-token"), status(None)) == (401, 401)
    token_file.write_text(TOKENS)
    assert status("writer-token") == 200


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_token_file_as_windows_saves_it(token_file, encoding):
    token_file.write_bytes(TOKENS.replace("\n", "\r\n").encode(encoding))
    assert Tokens(file=token_file).grants[digest("guest-token")] == Grant("guest", False, "guest")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "holds no token"),
        ('token = "a"', "outside any table"),
        ('[a]\ntoken = "a"\nreadonly = true', "unknown key 'readonly'"),
        ('[a]\ntoken = "a"\nread_only = "yes"', "true or false"),
        ('[a]\ntoken = "a"\nproject = ""', "cannot name a project"),
        ('[a]\ntoken = ""', "is empty"),
        ("[a]\nread_only = true", "either token or sha256"),
        (f'[a]\nsha256 = "{digest("")}"', "hexadecimal"),
        ('[a]\ntoken = "a"\n[b]\ntoken = "a"\nread_only = true', "the same token"),
        ("[a", "not valid TOML"),
    ],
)
def test_a_doubtful_token_file_is_refused(token_file, text, complaint):
    token_file.write_text(text)
    with pytest.raises(InvalidInput, match=complaint):
        Tokens(file=token_file)


@pytest.mark.parametrize(
    ("host", "names"), [("0.0.0.0", ()), ("::", ()), ("", ()), ("192.0.2.1", ()), ("127.0.0.1", ["memory.example"])]
)
def test_a_reachable_server_needs_a_token(store, host, names):
    with pytest.raises(Refused, match="needs a token"):
        team_server(SharedSession(Settings(store)), host, Tokens(), names)


def test_the_command_refuses_before_it_listens(store):
    assert "needs a token" in cli("serve", "--host", "0.0.0.0", store=store, code=2).stderr
    assert "is empty" in cli("serve", "--token", "", store=store, code=2).stderr
    assert not commit_files(store)


def test_host_and_origin_rules():
    local, public = Addresses("127.0.0.1"), Addresses("0.0.0.0", ["https://Memory.Example/"])
    for header in ("localhost", "LOCALHOST:8848", "127.0.0.1:1", "[::1]:8848"):
        assert local.accepts_host(header) and public.accepts_host(header)
    for header in ("memory.example", "memory.example:443", "192.0.2.1:8848", "[2001:db8::1]"):
        assert public.accepts_host(header) and not local.accepts_host(header)
    for header in ("", "localhost.other.example", "127.0.0.1.other.example", "localhost@other.example", "a b"):
        assert not public.accepts_host(header) and not local.accepts_host(header)
    assert public.accepts_origin("https://memory.example", "127.0.0.1:8848")
    assert public.accepts_origin("http://192.0.2.1:8848", "192.0.2.1:8848")
    assert Addresses("127.0.0.1", ["Memory.example:8443"]).accepts_origin(
        "https://memory.example:8443", "memory.example"
    )
    for origin in ("http://192.0.2.2:8848", "https://memory.example:444", "https://memory.example.org", "null"):
        assert not public.accepts_origin(origin, "192.0.2.1:8848")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import store_resource

from benchmarks.redaction import damaged, missed, read_cases
from memgraph.text.redaction import redact

SECRET = "Xk9m" + "Q2vLp7w"


@pytest.mark.parametrize(("name", "most_damaged"), [("tuning", 0), ("held_out", 1)])
def test_credentials_go_and_ordinary_lines_stay(name, most_damaged):
    cases = read_cases(name)
    assert len(damaged(cases.ordinary)) <= most_damaged
    assert missed(cases) == []


@pytest.mark.parametrize("line", ["**Password:** {}", "psql --password {} -h db", "curl -u admin:{} x", "f(token={})."])
def test_only_the_credential_goes_and_a_second_pass_changes_nothing(line):
    cleaned = redact(line.format(SECRET), [])
    assert cleaned in (line.format("[redacted secret value]"), line.format("[redacted password]"))
    found = []
    assert redact(cleaned, found) == cleaned and found == []


def test_the_reply_says_what_was_removed(memory):
    result = store_resource(memory, "Technology", "Shop", note=f"DB_PASSWORD={SECRET}", apiKey=SECRET)
    assert "the value of DB_PASSWORD, the value of apiKey" in str(result)
    assert SECRET not in str(result) + str(memory.recall("Shop"))


def test_names_that_mention_a_token_stay_two_nodes(memory):
    names = ["Token: ERC721Enumerable", "Token: ERC1155Supply"]
    assert len({store_resource(memory, "Technology", name)["id"] for name in names}) == 2


PIECES = ["password", "_KEY", "token", " is ", "=", ": ", '"', "'", "\\", "**", "(", ")", "://", "@", " ", "\n", SECRET]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_is_changed_only_if_that_is_said(text):
    found = []
    assert (redact(text, found) != text) == bool(found)


@pytest.mark.parametrize(
    ("line", "harmless"),
    [
        ("root:{}@tcp(db:3306)/app", "password"),
        ("- name: DB_PASSWORD\n  value: {}", "$(FROM_VAULT)"),
        ('{{"name": "API_TOKEN", "value": "{}"}}', "unset-for-now"),
        ("password：{}", "required"),
        ("the password reset bug is {}", "JIRA-12345"),
    ],
)
def test_what_stands_in_a_credentials_place_goes_only_if_it_is_one(line, harmless):
    assert SECRET not in redact(line.format(SECRET), [])
    assert redact(line.format(harmless), []) == line.format(harmless)

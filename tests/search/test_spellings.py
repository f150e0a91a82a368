"""A word is found however it was joined, spelt or encoded, and a query's repeats count."""

import pytest
from support import store_resource


def first(memory, text):
    return [hit.name for hit in memory.search(text, 1)]


def test_another_spelling_finds_it(memory):
    typed_for = {
        "berechneGrößeÜbersicht": ["übersicht", "grosse"],
        "GraphQLResolver": ["graphql"],
        "the web hook": ["webhook", "webhooks"],
        "the healthcheck": ["health check"],
        "wi-fi": ["wifi"],
        "O’Brien": ["obrien"],
        "DEADBEEFCAFE1234ABCD": ["deadbee"],
        "0x7ffee3b4a8c0": ["7ffee3b4a8c0", "0x7ffee3b"],
        "٤٠٤": ["404"],
        "co\u00adoperation": ["cooperation"],
        "serialise": ["serialize", "serialization"],
        "behavior": ["behaviour"],
    }
    names = [f"Note {chr(65 + place) * 2}" for place in range(len(typed_for))]
    for name, stored in zip(names, typed_for, strict=True):
        store_resource(memory, "Concept", name, description=stored)
    for name, forms in zip(names, typed_for.values(), strict=True):
        assert {form: first(memory, form) for form in forms} == {form: [name] for form in forms}


@pytest.mark.parametrize(("topic", "aside"), [("printer", "toolbar"), ("toolbar", "printer")])
def test_a_long_query_is_about_what_it_repeats(memory, topic, aside):
    for name in (topic, aside):
        store_resource(memory, "Concept", name)
    assert first(memory, f"Under the {aside} is a {topic}. That {topic} hangs, as does any {topic}.") == [topic]


def test_one_name_from_the_code_is_enough_for_the_hook(memory):
    notes = {
        "Crash": "Commit 9fceb02d0ae598e95dc970b74767f19372d61af8 broke login",
        "Codes": "ERR_POOL_EXHAUSTED means that all sockets are taken",
        "Hosting": "The mirrors moved off GitLab in spring",
    }
    for name, text in notes.items():
        store_resource(memory, "Concept", name, description=text)
    expected = {"what happened in 9fceb02?": ["Crash"], "I get ERR_POOL_EXHAUSTED": ["Codes"], "Who owns GitLab?": []}
    for prompt, names in expected.items():
        assert [one["name"] for one in memory.call("memory_prime", {"prompt": prompt}).memories] == names

import pytest

from memgraph.text.front_matter import fields_by_line, split_front_matter


@pytest.mark.parametrize(
    "block",
    [
        "---\nGlobs: *.rs\n---\n",
        "\n--- \nglobs: '*.rs'\n...\n",
        '+++\nglobs = "*.rs"\n+++\n',
        "  ---\n  globs:\n    - *.rs\n  ---\n",
    ],
)
def test_the_forms_of_a_block(block):
    front, body = split_front_matter(f"{block}Text\n---\n")
    assert (fields_by_line(front), body) == ({"globs": ["*.rs"]}, "Text\n---\n")


def test_a_rule_inside_a_value_closes_nothing():
    text = "---\nsummary: |\n  One\n  ---\n  Two\n"
    assert split_front_matter(text) == (None, text)

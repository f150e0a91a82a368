import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgraph.text.sentences import sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Use 3.11 in setup.py.", " Why?", " It works!"],
        ["Pin them, e.g. Redis vs. Kafka, etc. as needed.", " Logs, etc.", " Then go"],
        ["A line", "\nanother"],
        ["先试一下。", "为什么？", "好"],
    ],
)
def test_where_sentences_end(parts):
    assert sentences("".join(parts)) == parts


@given(st.text(alphabet="a.e g?\n。"))
def test_together_they_are_the_text(text):
    assert "".join(sentences(text)) == text

import pytest

from memgraph.text.code_lines import code_lines
from memgraph.text.named_lines import named_lines
from memgraph.text.numbers import spelled_numbers

CODE = "CEILING = 40\nattempts = 3\nPAGE = 250\nWORKERS = 1\nfirst = jobs[1]\n"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Forty, or twenty-five, or ninety nine", [40, 25, 99]),
        ("two hundred and fifty, and a dozen", [250, 12]),
        ("ten thousand five hundred jobs run twice", [10_500, 2]),
        ("between two and three of sixteen", [2, 3, 16]),
        ("a tenant often has a hundredth of someone's weight", []),
        ("ſix fıve", []),
    ],
)
def test_numbers_in_words(text, numbers):
    assert spelled_numbers(text) == numbers


@pytest.mark.parametrize(
    ("note", "lines"),
    [
        ("The limit is forty", ["CEILING = 40"]),
        ("We make three retries", ["attempts = 3"]),
        ("It lists two hundred and fifty at a time", ["PAGE = 250"]),
        ("There is only one worker", ["WORKERS = 1"]),
        ("This is the one place where jobs start", []),
    ],
)
def test_a_note_names_the_line_that_holds_its_number(note, lines):
    assert [line.text for line in named_lines(note, code_lines(CODE, "jobs.py").lines)] == lines

"""What an operation returns."""

from typing import Any

from memgraph.errors import InvalidInput
from memgraph.limits import Limits

_FOOTER_CHARS, _FOOTER_LINES = 120, 2


class Record(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Result(Record):
    """Data for programs, with full ids. `str(result)` is the terse text for agents and people.

    `notices` are about the store, not the answer: a damaged file, for one.
    """

    # A batch that only read can be repeated for another page, and one of its operations may have named the page.
    repeatable = False
    first_page = 1
    # False if the text stops soon after the page that was asked for; see runtime/output.py.
    is_whole = True
    # What a write says when it is stored, if not the commit's id.
    once_stored = ""

    def __init__(self, text: str, /, **data: Any) -> None:
        super().__init__(data)
        self.text = text
        self.notices: list[str] = []

    def __str__(self) -> str:
        return "\n".join([self.text, *self.notices])

    def page(self, number: int, limits: Limits, *, can_continue: bool = True) -> str:
        """One reply's worth of the text, with the notices."""
        notices = "".join(f"\n{notice}" for notice in self.notices)[: limits.max_reply_chars // 4]
        chars = max(limits.max_reply_chars - len(notices) - _FOOTER_CHARS, 80)
        pages = _paginate(self.text, chars, max(limits.max_reply_lines - notices.count("\n") - _FOOTER_LINES, 1))
        if not 1 <= number <= len(pages):
            raise InvalidInput(f"page must be from 1 to {len(pages)}.")
        if number == len(pages):
            return pages[-1] + notices
        rest = f"repeat the call with page={number + 1} for more" if can_continue else "the rest is left out"
        total = f" of {len(pages)}" if self.is_whole else ""
        return f"{pages[number - 1]}\n(page {number}{total}; {rest}){notices}"


def _paginate(text: str, chars: int, lines: int) -> list[str]:
    pages: list[list[str]] = [[]]
    used = 0
    for line in text.split("\n"):
        while True:
            if len(pages[-1]) >= lines or (used + len(line) > chars and (len(line) <= chars or used > chars // 2)):
                pages.append([])
                used = 0
            piece, line = line[: chars - used], line[chars - used :]
            pages[-1].append(piece)
            used += len(piece) + 1
            if not line:
                break
    return ["\n".join(page) for page in pages]

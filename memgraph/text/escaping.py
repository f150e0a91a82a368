"""Stored text stays text in a terminal, a spreadsheet, XML and Markdown."""

import re

# Control characters, and those that turn the reading direction round.
_DRIVES_A_TERMINAL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# XML cannot hold these, even escaped.
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")
_FENCE = re.compile(r"(`{3,})[\w+#-]*")
_CODE_SPAN = re.compile(r"(?<!\S)`[^`|]+`(?!`)")
_ACTIVE = re.compile(r"[\\`<\[]|&(?=#?\w+;)")
_MARKUP = re.compile(r"[\\`*_<>\[\]@#$~|{}]|&\w|://|www\.|:[\w+-]+:|\bGH-\d", re.IGNORECASE)
_LIST_MARKER = re.compile(r"[-+=]+|\d+[.)]")


def for_terminal(text: str) -> str:
    return _DRIVES_A_TERMINAL.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def for_spreadsheet(cell: str) -> str:
    """What would be run as a formula gets an apostrophe in front. A number stays a number."""
    cell = for_terminal(cell)
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def xml_characters(markup: str) -> tuple[str, int]:
    """With carriage returns escaped, and what XML cannot hold replaced. Also how many characters were replaced."""
    return re.subn(_NOT_XML, "\ufffd", markup.replace("\r", "&#13;"))


def for_markdown(text: str) -> str:
    """Paragraphs, lists, emphasis and code stay. HTML, images, links and headings are shown as they were typed."""
    lines = []
    fence = ""
    for line in for_terminal(text).split("\n"):
        if fence:
            # Renderers differ on which lines close a block, so only a plain fence may look like one.
            closes = line.rstrip(" ") == fence
            lines.append(line if closes or not line.lstrip().startswith(fence) else f"\\{line}")
            fence = "" if closes else fence
        elif opening := _FENCE.fullmatch(line.rstrip(" ")):
            fence = opening[1]
            lines.append(line)
        else:
            lines.append(_prose_line(line))
    return "\n".join([*lines, fence] if fence else lines)


def _prose_line(line: str) -> str:
    pieces = []
    copied = 0
    for span in _CODE_SPAN.finditer(line):
        pieces += [_ACTIVE.sub(r"\\\g<0>", line[copied : span.start()]), span[0]]
        copied = span.end()
    line = "".join([*pieces, _ACTIVE.sub(r"\\\g<0>", line[copied:])])
    # A heading, the underline of one, or the other kind of fence; also inside a list or a quotation.
    return re.sub(r"^((?:[\s>]|[-+*]\s(?!\s*$)|\d+[.)]\s)*+)(#|~~~|[=-]+\s*$)", r"\1\\\2", line)


def as_markdown_text(text: str) -> str:
    """One line without markup. A forge finds mentions and addresses despite backslashes, so such words become code."""
    words = for_terminal(" ".join(text.split())).split(" ")
    return " ".join(
        _as_code(word) if _MARKUP.search(word) or (place == 0 and _LIST_MARKER.fullmatch(word)) else word
        for place, word in enumerate(words)
    )


def _as_code(word: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", word)), default=0) + 1)
    padding = " " if "`" in word else ""
    return f"{fence}{padding}{word}{padding}{fence}"

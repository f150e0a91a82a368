"""A Markdown or reStructuredText file as its front matter and a flat list of blocks."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from memgraph.features.learn.item import Unreadable, tidy_text
from memgraph.limits import Limits
from memgraph.text.decode import decode, with_line_feeds
from memgraph.text.front_matter import fields_by_line, split_front_matter
from memgraph.text.nesting import yaml_depths

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

HEADING, PARAGRAPH, ITEM, CODE, TABLE = "heading", "paragraph", "item", "code", "table"
_KINDS = {"list_item_open": ITEM, "fence": CODE, "code_block": CODE, "table_open": TABLE}
_IMAGE = re.compile(r"!\[[^\[\]]*\]\([^()]*\)")
_REFERENCE = re.compile(r"\[([^\[\]]+)\](?:\[([^\[\]]*)\]|(?![(:\]]))")
_LONGEST_FRONT_MATTER, _MOST_LINES = 20_000, 10_000
# docutils takes quadratic time over a paragraph that is full of markup.
_LONGEST_RST_PARAGRAPH = 20_000

Fields = dict[str, list[str]]


class Block(NamedTuple):
    kind: str
    text: str  # as it was written; of a heading, without its marks
    level: int = 0  # of a heading


class Outline(NamedTuple):
    fields: Fields  # the front matter by lower-case key, nested keys included
    blocks: list[Block]

    def field(self, *names: str) -> str:
        return next((", ".join(self.fields[name]) for name in names if self.fields.get(name)), "")


def read_text(path: Path, limits: Limits) -> str:
    try:
        size = path.stat().st_size
        if size > limits.max_learned_file_bytes:
            raise Unreadable(f"its {size:,} bytes are over {limits.describe('max_learned_file_bytes')}")
        text = with_line_feeds(decode(path.read_bytes()))
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from error
    except UnicodeError as error:
        raise Unreadable("it is not text; save it as UTF-8") from error
    text = text.rstrip("\0\x1a")
    if "\0" in text:
        raise Unreadable("it is not text; save it as UTF-8")
    if re.search(r"^<{7} .*\n(?:.*\n){0,500}?={7}\s*$", text, re.MULTILINE):
        raise Unreadable("it has an unresolved merge conflict; resolve it")
    lines = tidy_text(text).split("\n")
    return "\n".join(line.rstrip() for line in lines)


def outline_of(text: str, suffix: str, limits: Limits) -> Outline:
    front, text = split_front_matter(text)
    if front is None and re.match(r"\s*---\n[\w-]+:", text):
        raise Unreadable("its front matter has no closing --- line; it may have been cut short")
    fields = _fields(front, limits) if front else {}
    if text.count("\n") > _MOST_LINES:
        raise Unreadable(f"it has over {_MOST_LINES:,} lines; split it")
    if suffix.lower() == ".rst":
        return Outline(fields, _rst_blocks(text, limits))
    if suffix.lower() == ".adoc":
        text = re.sub(r"(?m)^=+(?= \S)", lambda marks: "#" * len(marks[0]), text)
    return Outline(fields, list(_markdown_blocks(text, limits)))


def plain(text: str) -> str:
    """Without emphasis and the addresses of links."""
    text = re.sub(r"!?\[([^\[\]]*)\]\([^()]*\)", r"\1", text)
    return " ".join(re.sub(r"[*`]+|(?<!\w)_+|(?<!_)_++(?!\w)|</?\w+>", "", text).split())


def _fields(text: str, limits: Limits) -> Fields:
    """As YAML, and what that cannot read, line by line."""
    if len(text) > _LONGEST_FRONT_MATTER:
        raise Unreadable(f"its front matter is over {_LONGEST_FRONT_MATTER:,} characters; shorten it")
    fields: Fields = {}
    try:
        for depth, aliases in yaml_depths(text, yaml.BaseLoader):
            if depth > limits.max_nesting:
                raise Unreadable(f"its front matter is nested deeper than {limits.describe('max_nesting')}")
            if aliases:
                raise yaml.YAMLError("an alias, or a glob")
        _collect(yaml.load(text, yaml.BaseLoader), fields)
    except yaml.YAMLError:
        fields.clear()
    return fields_by_line(text) | {name: values for name, values in fields.items() if values}


def _collect(mapping: Any, fields: Fields) -> None:
    for name, value in mapping.items() if isinstance(mapping, dict) else ():
        values = value if isinstance(value, list) else [value]
        texts = [entry.strip() for entry in values if isinstance(entry, str) and entry.strip()]
        fields.setdefault(str(name).lower(), texts)
        _collect(value, fields)


@cache
def _markdown(nesting: int) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"maxNesting": nesting}).enable("table").disable(["inline", "text_join"])


def _markdown_blocks(text: str, limits: Limits) -> Iterator[Block]:
    lines = text.split("\n")
    found: dict[str, Any] = {}
    tokens = _markdown(limits.max_nesting).parse(text, found)

    def inline(link: re.Match[str]) -> str:
        """A reference link's address stands elsewhere in the file, and would be lost."""
        target = found.get("references", {}).get((link[2] or link[1]).upper())
        return f"[{link[1]}]({target['href']})" if target else link[0]

    for number, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or token.type.endswith("_list_open") or token.type == "hr" or (token.level and not is_item):
            continue
        if token.type == "heading_open":
            heading = tokens[number + 1].content
            yield Block(HEADING, plain(_IMAGE.sub("", heading)), int(token.tag[1]))
            yield from (Block(PARAGRAPH, image) for image in _IMAGE.findall(heading))
            continue
        kind = _KINDS.get(token.type, PARAGRAPH)
        written = "\n".join(lines[token.map[0] : token.map[1]])
        if kind != CODE:
            written = re.sub(r"(?s)<!--.*?(-->|\Z)", "", written)
            written = _REFERENCE.sub(inline, written)
        if written.strip():
            yield Block(kind, textwrap.dedent(written).strip())


def _rst_blocks(text: str, limits: Limits) -> list[Block]:
    from docutils.core import publish_doctree

    if any(len(paragraph) > _LONGEST_RST_PARAGRAPH for paragraph in text.split("\n\n")):
        raise Unreadable(f"it has over {_LONGEST_RST_PARAGRAPH:,} characters without an empty line; add some")
    for name, address in re.findall(r"(?m)^\.\. _([^:\n]+): +([^:\s]+)$", text)[:100]:  # links to other files
        text = text.replace(f"`{name}`_", f"`{name} <{address}>`_")
    settings = {
        "_disable_config": True,
        "file_insertion_enabled": False,
        "raw_enabled": False,
        "report_level": 5,
        "halt_level": 5,
        "doctitle_xform": False,
        "docinfo_xform": False,
        "syntax_highlight": "none",
        "traceback": True,
    }
    try:
        return list(_rst_children(publish_doctree(text, settings_overrides=settings), 0))
    except RecursionError as error:
        raise Unreadable("it is nested too deeply; flatten it") from error


def _rst_children(parent: Any, level: int) -> Iterator[Block]:
    for node in parent.children:
        tag = node.tagname
        if tag == "section":
            yield from _rst_children(node, level + 1)
        elif tag == "title":
            yield Block(HEADING, node.astext(), level)
        elif tag in ("bullet_list", "enumerated_list"):
            yield from (Block(ITEM, f"- {_rst_text(item)}") for item in node.children)
        elif tag == "field_list":
            yield from (Block(ITEM, f"{name.astext()}: {_rst_text(body)}") for name, body in node.children)
        elif tag == "table":
            rows = (row for row in node.findall() if row.tagname == "row")
            yield Block(TABLE, "\n".join(f"| {' | '.join(map(_rst_text, row.children))} |" for row in rows))
        elif tag not in ("comment", "system_message", "substitution_definition") and _rst_text(node):
            yield Block(CODE if tag == "literal_block" else PARAGRAPH, _rst_text(node))


def _rst_text(node: Any) -> str:
    if node.tagname in ("paragraph", "literal_block", "term", "title", "line"):
        return str(node.rawsource or node.astext())
    return "\n".join(filter(None, (_rst_text(child) for child in node.children if child.tagname != "system_message")))

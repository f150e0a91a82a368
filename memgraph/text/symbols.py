"""The definitions in a source file, by tree-sitter, and a form of each that a formatter does not change."""

import importlib
import posixpath
import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# The package of each grammar, the function in it, and the suffixes of its files.
_GRAMMARS = {
    ("python", "language"): ".py .pyi",
    ("javascript", "language"): ".js .jsx .mjs .cjs",
    ("typescript", "language_typescript"): ".ts .mts .cts",
    ("typescript", "language_tsx"): ".tsx",
    ("go", "language"): ".go",
    ("rust", "language"): ".rs",
    ("java", "language"): ".java",
}
_GRAMMAR_BY_SUFFIX = {suffix: grammar for grammar, suffixes in _GRAMMARS.items() for suffix in suffixes.split()}

# The kinds of node that define something, and the field that holds its name.
_NAME_FIELDS = dict.fromkeys(
    """
    function_definition class_definition
    function_declaration generator_function_declaration class_declaration abstract_class_declaration method_definition
    variable_declarator public_field_definition interface_declaration type_alias_declaration enum_declaration
    function_signature method_signature abstract_method_signature property_signature internal_module enum_assignment
    method_declaration type_spec type_alias const_spec var_spec field_declaration method_elem
    function_item function_signature_item struct_item enum_item union_item trait_item type_item const_item static_item
    mod_item macro_definition enum_variant
    constructor_declaration record_declaration annotation_type_declaration enum_constant
    """.split(),
    "name",
) | {
    **dict.fromkeys(("assignment", "assignment_expression", "type_alias_statement"), "left"),
    "field_definition": "property",
    "pair": "key",
}
# These give several names one value, as in `low, high = 1, 9` and `const { a, b } = load()`.
_PATTERNS = frozenset("pattern_list tuple_pattern list_pattern object_pattern array_pattern".split())

_STRINGS = frozenset("string concatenated_string template_string string_literal interpreted_string_literal".split())
_NUMBERS = frozenset("number integer float int_literal float_literal".split())
_LAYOUT = frozenset("comment line_comment block_comment line_continuation empty_statement ( ) , ;".split())
# Their brackets matter even around one thing or none: f() is not f, and (1,) is not 1.
_LISTS = frozenset("argument_list arguments tuple tuple_expression token_tree".split())


class Definition(NamedTuple):
    name: str  # with what encloses it, as in Queue.flush
    text: str
    nodes: tuple["Node", ...]

    def normal_form(self) -> str:
        """The same for two texts that differ only in layout, comments, quotes and needless brackets."""
        try:
            return " ".join(map(_normal_form, self.nodes))
        except RecursionError:
            return "".join(self.text.split())


def has_grammar(path: str) -> bool:
    return _suffix(path) in _GRAMMAR_BY_SUFFIX


def find_definitions(text: str, path: str, symbol: str) -> list[Definition]:
    """The outermost definitions whose name ends with the symbol. Overloads share one name."""
    symbol = re.sub(r"^\(\*?(\w+)\)(?=\.)|(?<=\w)\(.*\)$", r"\1", symbol)  # (*Queue).Flush and take(int)
    wanted = re.sub("::|(?<!^)(?<!\\.)#", ".", symbol)
    found = [one for one in definitions(text, path) if f".{one.name}".endswith(f".{wanted}")]
    outermost = min((one.name.count(".") for one in found), default=0)
    return [one for one in found if one.name.count(".") == outermost]


@lru_cache(maxsize=16)
def definitions(text: str, path: str) -> list[Definition]:
    from tree_sitter import Parser

    source = text.encode(errors="replace")
    root = Parser(_language(*_GRAMMAR_BY_SUFFIX[_suffix(path)])).parse(source).root_node
    found = []
    pending = [(root, "")]
    while pending:
        node, scope = pending.pop()
        names = _names(node)
        for name in names:
            nodes = _with_decorations(node)
            whole = source[nodes[0].start_byte : nodes[-1].end_byte].decode(errors="replace")
            found.append(Definition(scope + name, whole, nodes))
        if names:
            scope += f"{names[0]}."
        elif node.type == "impl_item":
            scope += f"{_type_name(node.child_by_field_name('type'))}."
        pending += [(child, scope) for child in reversed(node.named_children) if child.child_count]
    return found


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


@cache
def _language(package: str, function: str) -> "Language":
    from tree_sitter import Language

    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)())


def _text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _names(node: "Node") -> list[str]:
    if node.type == "export_statement" and node.child_by_field_name("value"):
        return ["default"]
    if node.type not in _NAME_FIELDS:
        return []
    names = []
    named = node.children_by_field_name(_NAME_FIELDS[node.type])
    for part in (part for one in named for part in (one.named_children if one.type in _PATTERNS else [one])):
        name = _text(part).strip("\"'").replace(".prototype.", ".")
        name = re.sub(r"^(self|this|(module\.)?exports)\.", "", name)
        if re.fullmatch(r"[\w$#.]+", name):
            names.append(name)
    receiver = node.child_by_field_name("receiver")  # of a method in Go
    if receiver and receiver.named_children:
        owner = _type_name(receiver.named_children[0].child_by_field_name("type"))
        return [f"{owner}.{name}" for name in names]
    return names


def _type_name(node: "Node | None") -> str:
    """Queue, for *Queue[T] and for &mut jobs::Queue<T>."""
    words = re.findall(r"\w+", re.split(r"(?<=\w)[<\[]", _text(node))[0])
    return words[-1] if words else ""


def _with_decorations(node: "Node") -> tuple["Node", ...]:
    if node.parent and node.parent.type == "decorated_definition":
        return (node.parent,)
    if node.type == "variable_declarator" and node.parent and (declared := node.parent.child_by_field_name("type")):
        # In Java the annotations, modifiers and type stand before all the fields of a declaration.
        return (*(part for part in node.parent.children if part.end_byte <= declared.end_byte), node)
    nodes = [node]
    before = node.prev_named_sibling
    while before and before.type in ("attribute_item", "decorator", "line_comment"):
        if before.type != "line_comment":
            nodes.insert(0, before)
        before = before.prev_named_sibling
    return tuple(nodes)


def _normal_form(node: "Node") -> str:
    kind = node.type
    if kind in _LAYOUT:
        return ""
    if kind in _STRINGS:
        return _string(node)
    if kind in _NUMBERS:
        return _number(node)
    if kind == "jsx_text" or not node.child_count:
        return " ".join(_text(node).split())
    parts = [part for part in map(_normal_form, node.children) if part]
    parent = node.parent.type if node.parent else ""
    if kind == "union_type":  # prettier puts a bar before the first of many
        parts = [part for part in parts if part != "|"]
    elif kind == "block" and parent in ("match_arm", "closure_expression"):  # rustfmt adds and drops these braces
        parts = parts[1:-1]
    elif kind == "jsx_expression" and parts[1:-1] == ['" "']:
        return ""
    if kind in _LISTS and (parts or parent not in ("class_definition", "new_expression")):
        return f"({' '.join(parts)})"
    return f"({' '.join(parts)})" if len(parts) > 1 else "".join(parts)


def _string(node: "Node") -> str:
    pieces = [part for part in node.children if part.type == "string"] if node.type == "concatenated_string" else [node]
    content = "".join(map(_string_content, pieces))
    parent = node.parent
    if parent and parent.type in ("expression_statement", "block") and parent.named_child_count == 1:
        content = " ".join(content.split())  # a docstring, which formatters indent
    is_key = parent and parent.type in ("pair", "property_signature") and parent.children[0] == node
    in_python = bool(node.children) and node.children[0].type == "string_start"
    return content if is_key and not in_python else f'"{content}"'


def _string_content(node: "Node") -> str:
    quoted = re.fullmatch(r"(\w*)(\"\"\"|'''|[\"'`])(.*)\2", _text(node), re.DOTALL)
    if not quoted:
        return _text(node)
    content = quoted[3]
    for part in node.children:
        if part.type in ("interpolation", "template_substitution"):
            content = content.replace(_text(part), re.sub(r"\s|,\s*(?=[)\]}])", "", _text(part)))
    interpolates = any(part.type == "interpolation" for part in node.children)
    prefix = "".join(sorted({*quoted[1].lower()} & {*("bfr" if interpolates else "br")}))
    return (f"{prefix}:" if prefix else "") + re.sub(r"\\?['\"]", "'", content)


def _number(node: "Node") -> str:
    text = _text(node).lower()
    if "." in text or "e" in text:
        with suppress(ValueError):
            value = repr(float(text))
            return value.removesuffix(".0") if node.type == "number" else value
    return text

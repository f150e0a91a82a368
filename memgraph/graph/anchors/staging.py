"""Anchoring nodes in a transaction."""

import posixpath
from collections.abc import Iterable

from memgraph.errors import InvalidInput, NotFound
from memgraph.graph.anchors.checkout import Checkout
from memgraph.graph.anchors.fingerprints import Fingerprint, as_value, take_fingerprint, what_it_says
from memgraph.graph.anchors.staleness import anchor_commit, check_anchor
from memgraph.graph.transaction import Transaction
from memgraph.storage.anchors import Anchor, anchor_paths_of, anchors_of
from memgraph.storage.ids import derived_id
from memgraph.storage.resource import Resource
from memgraph.storage.terms import ref
from memgraph.storage.vocabulary import Sys
from memgraph.text.globs import glob_matches
from memgraph.text.symbols import definitions, find_definitions, has_grammar
from memgraph.text.wording import clip, did_you_mean, first_few, nearest


def anchor_node(tx: Transaction, node_id: str, files: Iterable[str]) -> list[Anchor]:
    """Anchor a staged node to what a caller named, with fingerprints. Refuses what does not exist.

    Call it once the node has its text, which decides the lines that are fingerprinted.
    """
    node = tx.content(node_id)
    anchors = [anchor for given in files if given.strip() for anchor in resolve_anchors(tx.checkout, given)]
    for anchor in anchors:
        node.add(Sys.ANCHOR, str(anchor))
        refresh_fingerprint(tx.checkout, node, anchor)
    put_anchored(tx, node)
    return anchors


def add_plain_anchors(node: Resource, paths: Iterable[str]) -> list[Resource]:
    """For bulk writes: anchor an unstaged node to files, folders and globs, reading nothing and refusing nothing.

    The paths are from the repository's root. Such an anchor goes stale only when its file has gone. Returns the
    file resources, which the caller stores too unless they exist.
    """
    anchors = [Anchor(posixpath.normpath(path)) for path in paths if path]
    node.set_all(Sys.ANCHOR, [*node.texts(Sys.ANCHOR), *map(str, anchors)])
    return _point_at_files(node)


def put_anchored(tx: Transaction, node: Resource) -> None:
    """Stage the node with the files of its anchors, and without the fingerprints of anchors that it has lost."""
    kept = {str(anchor) for anchor in anchors_of(node)}
    node.set_all(Sys.FINGERPRINT, [value for value in node.values(Sys.FINGERPRINT) if _anchor_of(value) in kept])
    files = _point_at_files(node)
    tx.put(node)
    for file in files:
        if not tx.get(file.id):
            tx.put(file)


def file_resource(path: str) -> Resource:
    """Its id depends on the path alone, so every branch and every scope agrees on it."""
    file = Resource(derived_id(Sys.FILE_CLASS, path), Sys.FILE_CLASS)
    file.set(Sys.PATH, path)
    return file


def _point_at_files(node: Resource) -> list[Resource]:
    files = [file_resource(path) for path in dict.fromkeys(anchor.path for anchor in anchors_of(node))]
    node.set_all(Sys.ANCHORED_TO, [ref(file.id) for file in files])
    return files


def _anchor_of(fingerprint: object) -> str:
    return str(fingerprint.get("anchor")) if isinstance(fingerprint, dict) else ""


def refresh_fingerprint(checkout: Checkout | None, node: Resource, anchor: Anchor) -> None:
    """Record that the node is true of the code as it stands, even if what it is anchored to has gone."""
    if not checkout or anchor.is_glob:
        return
    fingerprint = None
    if checkout.exists(anchor.path) and not checkout.is_ignored(anchor.path):
        text = checkout.text(anchor.path)
        fingerprint = Fingerprint(str(anchor)) if text is None else take_fingerprint(anchor, text, what_it_says(node))
    set_fingerprint(node, anchor, fingerprint or Fingerprint(str(anchor), unchecked=True))


def set_fingerprint(node: Resource, anchor: Anchor, fingerprint: Fingerprint | None) -> None:
    others = [value for value in node.values(Sys.FINGERPRINT) if _anchor_of(value) != str(anchor)]
    node.set_all(Sys.FINGERPRINT, [*others, as_value(fingerprint)] if fingerprint else others)


def fingerprint_anchor_path(checkout: Checkout, node: Resource, anchor: Anchor) -> None:
    """An `anchorPath` is fingerprinted at its `anchorCommit`, so that it outlives that commit."""
    commit = anchor_commit(node, anchor)
    if not commit:
        set_fingerprint(node, anchor, None)
        if checkout.exists(anchor.path):
            refresh_fingerprint(checkout, node, anchor)
        return
    then = checkout.text_at(commit, anchor.path)
    fingerprint = take_fingerprint(anchor, then, what_it_says(node)) if then is not None else None
    set_fingerprint(node, anchor, fingerprint if fingerprint and (fingerprint.body or fingerprint.lines) else None)


def confirm_anchor(checkout: Checkout, node: Resource, anchor: Anchor) -> None:
    """Make it fresh, and move it if its file was renamed."""
    moved = Anchor(check_anchor(checkout, node, anchor).path, anchor.symbol)
    if moved != anchor:
        remove_anchor(node, anchor)
        node.add(Sys.ANCHOR, str(moved))
    refresh_fingerprint(checkout, node, moved)


def has_gone(checkout: Checkout, anchor: Anchor) -> bool:
    """Whether its path or its symbol has. An ignored file may only be missing from this clone."""
    if anchor.is_glob:
        return False
    if not checkout.exists(anchor.path):
        return not checkout.is_ignored(anchor.path)
    return bool(anchor.symbol) and not take_fingerprint(anchor, checkout.text(anchor.path) or "", "")


def remove_anchor(node: Resource, anchor: Anchor) -> None:
    node.set_all(Sys.ANCHOR, [text for text in node.texts(Sys.ANCHOR) if Anchor.parse(text) != anchor])
    if anchor in (paths := anchor_paths_of(node)):
        node.set("anchorPath", "\n".join(str(other) for other in paths if other != anchor) or None)


def inherit_anchors(tx: Transaction, node_id: str, earlier: Resource) -> None:
    """Give a staged successor the anchors and aliases of the node that it replaces, which may be another project's."""
    node = tx.content(node_id)
    node.set_all("aliases", [*node.texts("aliases"), *earlier.texts("aliases")])
    own = anchors_of(node)
    for anchor in anchors_of(earlier):
        if tx.checkout:
            anchor = Anchor(check_anchor(tx.checkout, earlier, anchor).path, anchor.symbol)
            if own and has_gone(tx.checkout, anchor):
                continue  # its own anchors say where the code is now
        if anchor not in own:
            node.add(Sys.ANCHOR, str(anchor))
            refresh_fingerprint(tx.checkout, node, anchor)
    put_anchored(tx, node)


def resolve_anchors(checkout: Checkout | None, given: str) -> list[Anchor]:
    """What a caller named, as it is stored. A symbol that several classes define gives an anchor for each."""
    anchor = Anchor.parse(given)
    if not checkout:
        if anchor.path.split("/")[0] in ("", "..") or anchor.path[1:3] == ":/":
            raise InvalidInput(f"Give {clip(given)!r} as a path from the repository's root.", code="outside_repository")
        return [anchor]
    literal = checkout.relative(given.strip())
    if literal and checkout.exists(literal):
        return [Anchor(literal)]
    path = checkout.require_relative(anchor.path, given)
    if anchor.is_glob:
        if not any(glob_matches(path, file) for file in checkout.files):
            raise NotFound(
                f"No file of the repository matches {clip(path)!r}. Globs start at its root.", code="no_file"
            )
        return [Anchor(path)]
    if not checkout.exists(path):
        raise NotFound(f"There is no {clip(path)!r} in the repository.{nearest_path(checkout, path)}", code="no_file")
    return _resolve_symbol(checkout, Anchor(path, anchor.symbol)) if anchor.symbol else [Anchor(path)]


def nearest_path(checkout: Checkout, path: str) -> str:
    """A sentence that names it, or "" if no path is like it."""
    paths = sorted({*checkout.files, *map(posixpath.dirname, checkout.files)} - {"", path})
    name = posixpath.basename(path).lower()
    namesakes = [other for other in paths if posixpath.basename(other).lower() == name]
    found = [
        other for other in nearest(path, namesakes or paths, at_least=0 if namesakes else 75) if checkout.exists(other)
    ]
    return f" The nearest is {found[0]}." if found else ""


def _resolve_symbol(checkout: Checkout, anchor: Anchor) -> list[Anchor]:
    path, symbol = anchor
    text = checkout.text(path)
    if text is None:
        raise InvalidInput(f"{path} is not a text file of up to 1 MB, so it has no symbols. Leave out #{clip(symbol)}.")
    if not has_grammar(path):
        if take_fingerprint(anchor, text, ""):
            return [anchor]
        raise NotFound(f"{path} does not hold {clip(symbol, 80)!r}. Leave it out to name the file.", code="no_symbol")
    if names := dict.fromkeys(one.name for one in find_definitions(text, path, symbol)):
        return [Anchor(path, name) for name in names]
    known = sorted(dict.fromkeys(one.name for one in definitions(text, path)), key=lambda name: name.count("."))
    # Compare like with like: `flsh` with `flush`, and `Queue.flsh` with `Queue.flush`.
    endings = [".".join(name.split(".")[-1 - symbol.count(".") :]) for name in known]
    advice = did_you_mean(symbol, endings) or f" It defines {first_few(known, 8) or 'nothing'}."
    raise NotFound(f"{path} does not define {clip(symbol, 80)!r}.{advice}", code="no_symbol")

"""Operations that write documents to files."""

from memgraph.errors import Refused
from memgraph.features.documents import rendering
from memgraph.features.documents.modes import MAKING
from memgraph.features.documents.output_files import Output, OutputFolder, explain, plan
from memgraph.features.documents.sources import Source
from memgraph.graph.documents import queries, tree
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import Node, View
from memgraph.runtime.modes import CODING, FULL, SYNTHETIC_READER
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.runtime.session import Session
from memgraph.text.wording import count


@operation(
    Kind.READ,
    modes=MAKING,
    listed=MAKING - {SYNTHETIC_READER},
    aliases={"nodeId": "rootId"},
    example={"rootId": "Queue design"},
)
def doc_generate(view: View, session: Session, *, rootId: str) -> Result:
    """Write a document to a file, which then follows its changes.

    A file that memgraph did not write, or that was edited since, is left alone. In a batch that also writes,
    the file is written once the commit has succeeded.

    Args:
        rootId: The document.
    """
    result = _generate(view, session, [tree.resolve_document(view, rootId)])
    result.update(result["files"][0])
    return result


@operation(Kind.READ, modes=MAKING, listed={CODING, FULL}, example={})
def doc_generate_all(view: View, session: Session) -> Result:
    """Write every document, except sources, to its file in the output folder."""
    return _generate(view, session, [root for root in queries.roots(view) if not Source.of(view, root)])


def _generate(view: View, session: Session, documents: list[Node]) -> Result:
    session.rights.require_writable()
    folder, outputs = OutputFolder(session), plan(view, documents)
    files = [Record(id=output.document.id, path=str(folder.path / output.name)) for output in outputs]
    if isinstance(view, Transaction) or session.dry_run:
        if isinstance(view, Transaction):
            view.afterwards.append(lambda: folder.refresh([document.id for document in documents]))
        lines = [f"After the commit: {file.path}" for file in files]
    else:
        written = folder.write(outputs)
        lines = [explain(file) if file.problem else f"Wrote {file.path} ({_size(file.output)})." for file in written]
        if any(file.problem for file in written):
            raise Refused("\n".join(sorted(lines, key=lambda line: line.startswith("Wrote"))), code="not_generated")
    lines += rendering.unsettled(view, documents)
    return Result("\n".join(lines) or "No documents yet. doc_create with isDocRoot starts one.", files=files)


def _size(output: Output) -> str:
    return count(output.text.count("\n"), "line")

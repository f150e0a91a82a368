"""What the gates report."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memgraph.errors import Refused
from memgraph.graph.remarks import Remark
from memgraph.text.wording import first_few

RED, YELLOW = "RED", "YELLOW"
_SHOWN_IN_REFUSAL = 8


class Finding(NamedTuple):
    level: str
    gate: str
    shape: str
    focus: str
    path: str
    message: str
    subject: str = ""  # the focus in words

    def __str__(self) -> str:
        return str(self.remark())

    def remark(self) -> Remark:
        return Remark("gate", f"{self.subject}: {self.message}", f"{self.level} {self.gate}", self.focus)

    def data(self) -> dict[str, Any]:
        return self._asdict()


def refusal(reds: list[Finding], steps: Mapping[str, str] | None = None) -> Refused:
    """`steps` gives, by id, the operation of a batch that staged a resource."""
    steps = steps or {}
    lines = [f"{red} (in {steps[red.focus]})" if steps.get(red.focus) else str(red) for red in reds]
    return Refused(
        "Refused; nothing was stored.\n" + first_few(lines, _SHOWN_IN_REFUSAL, "\n"),
        code="gate",
        findings=[red.data() for red in reds],
    )

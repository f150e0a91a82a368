"""What the gates report."""

from typing import Any, NamedTuple

from memgraph.graph.remarks import Remark

RED, YELLOW = "RED", "YELLOW"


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

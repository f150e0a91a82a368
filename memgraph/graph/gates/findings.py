"""What the gates report."""

from typing import Any, NamedTuple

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
        return f"{self.level} {self.gate}: {self.subject}: {self.message}"

    def data(self) -> dict[str, Any]:
        return self._asdict()

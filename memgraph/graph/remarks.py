"""What a write has to tell its author, beyond its result."""

from typing import NamedTuple


class Remark(NamedTuple):
    code: str  # what programs and tests go by, such as "gate", "dead_end" or "locked"
    message: str
    heading: str = ""  # such as "YELLOW Unique"
    node: str = ""  # the id of what it is about

    def __str__(self) -> str:
        return f"{self.heading}: {self.message}" if self.heading else self.message

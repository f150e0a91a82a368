"""Adjustable limits. Each field is also the environment variable MEMGRAPH_<FIELD>."""

from typing import NamedTuple

from memgraph.errors import InvalidInput


class Limits(NamedTuple):
    max_operations: int = 1_000
    max_field_bytes: int = 1_000_000
    max_source_bytes: int = 20_000_000
    max_import_bytes: int = 250_000_000
    max_backup_bytes: int = 10_000_000_000
    max_commit_bytes: int = 300_000_000
    max_nesting: int = 32
    max_query_bytes: int = 65_536
    max_query_seconds: float = 5.0
    max_query_memory_mib: int = 1_024
    max_lock_seconds: float = 10.0
    max_reply_chars: int = 8_000
    max_reply_lines: int = 200
    max_shape_seconds: float = 5.0
    max_learned_file_bytes: int = 400_000
    max_learned_log_bytes: int = 500_000_000
    max_learned_commits: int = 50_000

    def describe(self, field: str) -> str:
        return f"the limit of {getattr(self, field):,.10g} (MEMGRAPH_{field.upper()})"

    def check(self, field: str, amount: int, what: str, remedy: str) -> None:
        if amount > getattr(self, field):
            raise InvalidInput(f"{what}: {amount:,} is over {self.describe(field)}. {remedy}", code="limit")

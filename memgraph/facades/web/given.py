"""Reads the arguments of a request to the JSON API."""

from collections.abc import Mapping
from typing import Any, TypeVar

from memgraph.errors import InvalidInput
from memgraph.limits import Limits
from memgraph.text.wording import clip

Choice = TypeVar("Choice", bound=str)
_LARGEST_NUMBER = 1_000_000_000


class Given:
    """A request's arguments, from its path and query string or its JSON body."""

    def __init__(self, values: Mapping[str, Any], limits: Limits) -> None:
        self._values = values
        self._limits = limits

    def optional(self, name: str) -> str | None:
        return self._checked(name, self._values.get(name))

    def _checked(self, name: str, value: object) -> str | None:
        if value is not None and not isinstance(value, str):
            raise InvalidInput(f"{name} must be text.", code="argument_type")
        try:
            size = len((value or "").encode())
        except UnicodeError:
            raise InvalidInput(f"{name} holds half of a surrogate pair. Send whole characters.") from None
        self._limits.check("max_field_bytes", size, f"Bytes in {name}", "Shorten it.")
        return value or None

    def text(self, name: str) -> str:
        if not (value := self.optional(name)) or not value.strip():
            raise InvalidInput(f"{name} is missing or empty.", code="missing_argument")
        return value

    def texts(self, name: str) -> list[str]:
        return [part for part in (self.optional(name) or "").split(",") if part]

    def list_of_texts(self, name: str) -> list[str]:
        values = self._values.get(name) or []
        if not isinstance(values, list):
            raise InvalidInput(f"{name} must be a list of texts.", code="argument_type")
        return [text for value in values if (text := self._checked(f"Each of {name}", value))]

    def text_by_name(self, name: str) -> dict[str, str]:
        values = self._values.get(name) or {}
        if not isinstance(values, dict):
            raise InvalidInput(f"{name} must be an object of texts.", code="argument_type")
        return {key: self._checked(f"Each of {name}", value) or "" for key, value in values.items()}

    def number(self, name: str) -> int:
        value = self.optional(name) or "0"
        if not (value.isascii() and value.isdigit() and len(value) < 11 and int(value) <= _LARGEST_NUMBER):
            raise InvalidInput(f"{name} is {clip(value, 40)!r}. Give a whole number.", code="argument_type")
        return int(value)

    def choice(self, name: str, *choices: Choice) -> Choice:
        """Default: the first."""
        for choice in choices:
            if self.optional(name) in (choice, None):
                return choice
        raise InvalidInput(f"{name} must be one of: {', '.join(choices)}.", code="argument_type")

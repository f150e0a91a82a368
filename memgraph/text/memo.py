"""A cache for functions of one word that are called millions of times. It is quicker than `lru_cache`."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_MOST_WORDS = 100_000


class _Memo(dict[str, T]):
    def __init__(self, work: Callable[[str], T]) -> None:
        self._work = work

    def __missing__(self, word: str) -> T:
        if len(self) >= _MOST_WORDS:
            self.clear()
        result = self[word] = self._work(word)
        return result


def memoised(work: Callable[[str], T]) -> Callable[[str], T]:
    return _Memo(work).__getitem__

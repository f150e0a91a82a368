"""Second looks at every transaction, after its operations and before the gates.

Each module here has `review(tx, session) -> list[str]`. It may stage more, raise to refuse, or return
remarks for the reply. It runs under the write lock, so it must return at once when it has no business.
"""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

from memgraph.graph.transaction import Transaction


@cache
def all_reviews() -> list[Callable[[Transaction, Any], list[str]]]:
    return [importlib.import_module(module.name).review for module in pkgutil.iter_modules(__path__, f"{__name__}.")]

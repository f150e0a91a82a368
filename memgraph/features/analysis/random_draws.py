"""Drawing nodes and links at random. The same seed and the same graph give the same draw."""

import random

from memgraph.graph.census import degree_of
from memgraph.graph.validity import CURRENT
from memgraph.graph.view import Link, View
from memgraph.storage.ids import ID_LENGTH

_POOL, _COLD_POOL_PER_NODE = 500, 10


def roll(seed: int | None) -> tuple[int, random.Random]:
    """The seed, chosen here if none is given, so that a reply can say how to repeat it."""
    seed = random.randrange(1_000_000) if seed is None else seed
    return seed, random.Random(seed)


def _pool(view: View, dice: random.Random, select: str, size: int) -> list[str]:
    """Ids are hashes, so those that follow a random point are a uniform sample, found without a scan."""
    point = f"{dice.getrandbits(4 * ID_LENGTH):0{ID_LENGTH}x}"
    ids = view.catalog.column(f"{select} AND id >= ? ORDER BY id LIMIT ?", point, size)
    return ids + view.catalog.column(f"{select} AND id < ? ORDER BY id LIMIT ?", point, size - len(ids))


def draw_nodes(view: View, dice: random.Random, amount: int, *, cold: bool = False) -> list[str]:
    """Different current nodes. Cold ones are those with the fewest links."""
    pool = _pool(view, dice, f"SELECT id FROM nodes WHERE {CURRENT}", max(_POOL, amount * _COLD_POOL_PER_NODE))
    dice.shuffle(pool)
    if cold:
        pool.sort(key=lambda node: degree_of(view.catalog, node))
    return pool[:amount]


def draw_links(view: View, dice: random.Random, amount: int) -> list[Link]:
    remembered = "EXISTS(SELECT 1 FROM nodes WHERE nodes.id = {} AND NOT forgotten)"
    select = f"SELECT id FROM holding_links WHERE {remembered.format('source')} AND {remembered.format('target')}"
    pool = _pool(view, dice, select, max(_POOL, amount)) if amount else []
    return list(filter(None, map(view.link, dice.sample(pool, min(amount, len(pool))))))

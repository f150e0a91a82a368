"""Drawing nodes and links at random. The same seed and the same graph give the same draw."""

import random

from memgraph.features.analysis import queries
from memgraph.graph.census import degree_of
from memgraph.graph.view import Link, View
from memgraph.storage.ids import ID_LENGTH

_POOL = 500
_COLD_POOL_PER_NODE = 10


def roll(seed: int | None) -> tuple[int, random.Random]:
    """The seed, chosen here if none is given, so that a reply can say how to repeat it."""
    seed = random.randrange(1_000_000) if seed is None else seed
    return seed, random.Random(seed)


def _random_id(dice: random.Random) -> str:
    """Ids are hashes, so those that follow a random one are a uniform sample, found without a scan."""
    return f"{dice.getrandbits(4 * ID_LENGTH):0{ID_LENGTH}x}"


def draw_nodes(view: View, dice: random.Random, amount: int, *, cold: bool = False) -> list[str]:
    """Different current nodes. Cold ones are those with the fewest links."""
    pool = queries.current_from(view, _random_id(dice), max(_POOL, amount * _COLD_POOL_PER_NODE))
    dice.shuffle(pool)
    if cold:
        pool.sort(key=lambda node: degree_of(view.catalog, node))
    return pool[:amount]


def draw_links(view: View, dice: random.Random, amount: int) -> list[Link]:
    pool = queries.links_from(view, _random_id(dice), max(_POOL, amount)) if amount else []
    return list(filter(None, map(view.link, dice.sample(pool, min(amount, len(pool))))))

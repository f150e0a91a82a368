"""Fetches the embedding model during setup, since a hook never does."""

import click

from memgraph.runtime.embeddings import NO_EXTRA, OFF, Embeddings
from memgraph.runtime.settings import Settings


def fetch_model(settings: Settings) -> list[str]:
    """Returns what to tell the user. The hub's client shows the progress of a download."""
    embeddings = Embeddings(settings)
    if embeddings.unavailable == OFF or embeddings.load(download=False):
        return []
    if embeddings.unavailable == NO_EXTRA:
        return [f"Memories are matched by keyword only. {NO_EXTRA}"]
    if not embeddings.failure:
        click.echo(f"Fetching the embedding model {embeddings.source}, once.", err=True)
    if embeddings.load(download=True):
        return [f"Fetched the embedding model {embeddings.source}."]
    return [f"{embeddings.failure} Until then, memories are matched by keyword only."]

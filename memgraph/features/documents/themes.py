"""Themes: ideas that a stretch of a manuscript is meant to carry."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from memgraph.graph.titled import TITLE, new_resource
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys

THEME = Sys.THEME_CLASS
# How many themes of each scope may be active together.
DENSITY = {"story": 3, "arc": 7, "scene": 2, "moment": 1}
ZONE_POINTS = {"start": Sys.STARTS_AT, "peak": Sys.PEAKS_AT, "end": Sys.ENDS_AT}
INACTIVE, ACTIVE = "inactive", "active"


def new_theme(
    theme_id: str,
    name: str,
    *,
    scope: str,
    idea: str,
    purpose: str,
    zone: Mapping[str, str],
    time: datetime,
    agent: str | None = None,
    expression_modes: Iterable[str] = (),
    required_setup: Iterable[str] = (),
    conflicts_with: Iterable[str] = (),
    state: str = INACTIVE,
) -> Resource:
    """`zone` may have startId, peakId and endId. `state` is inactive, active, completed, transformed or deferred."""
    theme = new_resource(theme_id, THEME, time, agent)
    theme.set(TITLE, name)
    theme.set(Sys.SCOPE, scope)
    theme.set(Sys.IDEA, idea)
    theme.set(Sys.PURPOSE, purpose)
    for point, term in ZONE_POINTS.items():
        theme.set(term, zone.get(f"{point}Id") or None)
    theme.set_all(Sys.EXPRESSION_MODE, expression_modes)
    theme.set_all(Sys.REQUIRED_SETUP, required_setup)
    theme.set_all(Sys.CONFLICTS_WITH, conflicts_with)
    theme.set(Sys.THEME_STATE, state)
    return theme

"""Operations that keep track of which themes a manuscript is carrying."""

from typing import Annotated, Literal, TypedDict

import msgspec

from memgraph.errors import InvalidInput, Refused
from memgraph.features.documents.themes import ACTIVE, DENSITY, THEME, ZONE_POINTS, new_theme
from memgraph.graph.nodes import tidy_name
from memgraph.graph.resolve import find_node, resolve
from memgraph.graph.titled import TITLE, find_resource, require_text, resolve_titled
from memgraph.graph.transaction import Transaction
from memgraph.graph.view import View
from memgraph.runtime.modes import FULL, GENERAL, WRITING
from memgraph.runtime.registry import Kind, operation
from memgraph.runtime.result import Record, Result
from memgraph.storage.resource import Resource
from memgraph.storage.vocabulary import Sys
from memgraph.text.tokens import content_words, fold, stem, words
from memgraph.text.wording import clip, first_few

Scope = Literal["story", "arc", "scene", "moment"]
_MODES, _LISTED = {GENERAL, WRITING, FULL}, {WRITING, FULL}
_STATE, _LANDED = Sys.THEME_STATE, Sys.LANDED_AT
_THEME = {"theme": "themeId", "name": "themeId"}


class Zone(TypedDict, total=False):
    startId: str
    peakId: str
    endId: str


def _resolve(view: View, reference: str) -> Resource:
    return resolve_titled(view, THEME, reference, "theme_get_active with includeInactive lists all.")


def _mention(view: View, theme: Resource) -> str:
    return f"{theme.text(TITLE)} [{theme.text(Sys.SCOPE)} theme {view.short(theme.id)}]"


def _themes(view: View, state: str | None = None) -> list[Resource]:
    found = [theme for theme in view.of_type(THEME) if state in (None, theme.text(_STATE))]
    return sorted(found, key=lambda theme: fold(theme.text(TITLE)))


def _named_in(view: View, theme: Resource, name: str) -> dict[str, Resource]:
    found = (find_resource(view, THEME, given, titled=True) for given in theme.texts(name))
    return {other.id: other for other in found if other and other.id != theme.id}


def _save(tx: Transaction, theme: Resource, verb: str, remark: str = "") -> Result:
    tx.put(theme)
    tx.message = f"{verb} the theme {theme.text(TITLE)}"
    return Result(f"{verb} {_mention(tx, theme)}.{remark}", id=theme.id, themeId=theme.id, state=theme.text(_STATE))


@operation(
    Kind.WRITE,
    modes=_MODES,
    listed=_LISTED,
    example={
        "name": "Patience",
        "scope": "arc",
        "idea": "Waiting is also work",
        "purpose": "Make the delay feel earned",
        "activationZone": {"startId": "Retries", "peakId": "Retries", "endId": "Timeouts"},
    },
)
def theme_create(
    tx: Transaction,
    *,
    name: str,
    scope: Scope,
    idea: str,
    purpose: str,
    activationZone: Zone,
    expressionModes: list[str] | None = None,
    requiredSetup: list[str] | None = None,
    conflictsWith: list[str] | None = None,
) -> Result:
    """Define a theme, inactive until theme_activate.

    Args:
        name: What it is called.
        scope: How much of the manuscript it spans.
        idea: What it says.
        purpose: What it should do for the reader.
        activationZone: The passages where it starts, peaks and ends. They need not be written yet.
        expressionModes: How it may show, such as imagery or dialogue.
        requiredSetup: What must come first: other themes, which should have landed, or plain reminders.
        conflictsWith: Themes that cannot be active with it.
    """
    require_text(name=name, idea=idea, purpose=purpose)
    if len(name := tidy_name(name)) > 200:
        raise InvalidInput("The name is over 200 characters. Shorten it and put the rest in the idea.")
    if twin := find_resource(tx, THEME, name, titled=True):
        raise InvalidInput(f"{_mention(tx, twin)} exists. Activate it, or choose another name.")
    given = {point: str(place) for point, place in activationZone.items() if place}
    found = {point: find_node(tx, place) for point, place in given.items()}
    theme = new_theme(
        tx.unused_id("theme", fold(name)),
        name,
        scope=scope,
        idea=idea,
        purpose=purpose,
        zone={point: node.id if node else given[point] for point, node in found.items()},
        time=tx.now,
        agent=tx.agent,
        expression_modes=expressionModes or (),
        required_setup=requiredSetup or (),
        conflicts_with=conflictsWith or (),
    )
    unwritten = list(dict.fromkeys(repr(clip(given[point], 60)) for point, node in found.items() if not node))
    return _save(tx, theme, "Created", f" No passage is called {', '.join(unwritten)} yet." if unwritten else "")


@operation(Kind.WRITE, modes=_MODES, listed=_LISTED, aliases=_THEME, example={"themeId": "Trust"})
def theme_activate(tx: Transaction, *, themeId: str, narrativePosition: float = 0) -> Result:
    """Start carrying a theme. At most 3 story, 7 arc, 2 scene and 1 moment themes are active together.

    Args:
        themeId: The theme.
        narrativePosition: Where in the manuscript this is, on any scale you like.
    """
    theme = _resolve(tx, themeId)
    others, scope = [other for other in _themes(tx, ACTIVE) if other.id != theme.id], theme.text(Sys.SCOPE)
    rivals = _named_in(tx, theme, Sys.CONFLICTS_WITH)
    for other in others:
        if other.id in rivals or theme.id in _named_in(tx, other, Sys.CONFLICTS_WITH):
            raise Refused(
                f"{_mention(tx, theme)} conflicts with {_mention(tx, other)}. theme_deactivate that first.",
                code="theme_conflict",
            )
    peers = [_mention(tx, other) for other in others if other.text(Sys.SCOPE) == scope]
    if len(peers) >= (most := DENSITY.get(scope, 1)):
        raise Refused(
            f"The density limit for {scope} themes is {most}, reached by {'; '.join(peers)}. "
            "theme_deactivate one first.",
            code="theme_density",
        )
    if theme.text(_STATE) != ACTIVE:
        for earlier in (_LANDED, Sys.LANDING_QUALITY, Sys.LANDING_NOTES):
            theme.set(earlier, None)
    theme.set(_STATE, ACTIVE)
    theme.set(Sys.NARRATIVE_POSITION, narrativePosition)
    unmet = [
        clip(need)
        for need in theme.texts(Sys.REQUIRED_SETUP)
        if not (setup := find_resource(tx, THEME, need, titled=True))
        or not (setup.has(_LANDED) or setup.text(_STATE) == "completed")
    ]
    remark = f" Check that this is set up: {first_few(unmet, 8, '; ')}." if unmet else ""
    return _save(tx, theme, "Activated", f" Active {scope} themes: {len(peers) + 1} of {most}.{remark}")


def _require_active(view: View, reference: str) -> Resource:
    theme = _resolve(view, reference)
    if theme.text(_STATE) != ACTIVE:
        raise InvalidInput(f"{_mention(view, theme)} is {theme.text(_STATE)}, not active. theme_activate it first.")
    return theme


@operation(
    Kind.WRITE, modes=_MODES, listed=_LISTED, aliases=_THEME, example={"themeId": "Persistence", "landingQuality": 0.8}
)
def theme_landing(
    tx: Transaction,
    *,
    themeId: str,
    landingQuality: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None,
    landingNotes: str | None = None,
) -> Result:
    """Mark that an active theme has reached its peak.

    Args:
        themeId: The theme.
        landingQuality: How well it landed, from 0 to 1.
        landingNotes: What worked or did not.
    """
    theme = _require_active(tx, themeId)
    theme.set(_LANDED, tx.now)
    theme.set(Sys.LANDING_QUALITY, landingQuality)
    theme.set(Sys.LANDING_NOTES, landingNotes or None)
    return _save(tx, theme, "Landed")


@operation(
    Kind.WRITE, modes=_MODES, listed=_LISTED, aliases=_THEME, example={"themeId": "Persistence", "reason": "completed"}
)
def theme_deactivate(
    tx: Transaction, *, themeId: str, reason: Literal["completed", "transformed", "deferred"] = "completed"
) -> Result:
    """Stop carrying a theme.

    Args:
        themeId: The theme.
        reason: How it ended.
    """
    theme = _require_active(tx, themeId)
    theme.set(_STATE, reason)
    unlanded = reason == "completed" and not theme.has(_LANDED)
    return _save(tx, theme, "Deactivated", f" It is {reason}{', though it never landed' if unlanded else ''}.")


def _zone(view: View, theme: Resource) -> dict[str, str]:
    """The id of each point's passage, or what it was called if it is not written yet."""
    zone = {point: place for point, term in ZONE_POINTS.items() if (place := theme.text(term))}
    for point, place in zone.items():
        try:
            zone[point] = node.id if (node := find_node(view, place)) else place
        except InvalidInput:  # several passages took the name meanwhile
            continue
    return zone


@operation(Kind.READ, modes=_MODES, listed=_LISTED, example={})
def theme_get_active(view: View, *, scope: Scope | None = None, includeInactive: bool = False) -> Result:
    """The active themes, and how much room each scope has left.

    Args:
        scope: Only themes of this scope.
        includeInactive: List the others too.
    """
    active, lines, themes = _themes(view, ACTIVE), [], []
    for theme in _themes(view) if includeInactive else active:
        if scope not in (None, theme.text(Sys.SCOPE)):
            continue
        landing = [theme.text(Sys.LANDING_QUALITY), clip(theme.text(Sys.LANDING_NOTES))]
        zone = [(point, view.node(place), place) for point, place in _zone(view, theme).items()]
        details = [
            f"{theme.text(_STATE)}: {clip(theme.text(Sys.IDEA), 300)}",
            f"purpose: {clip(theme.text(Sys.PURPOSE), 300)}",
            ", ".join(f"{point}s at {node.name if node else clip(place)}" for point, node, place in zone),
            f"through {', '.join(modes)}" if (modes := theme.texts(Sys.EXPRESSION_MODE)) else "",
            " ".join(filter(None, ["landed", *landing])) if theme.has(_LANDED) else "",
        ]
        lines.append(f"{_mention(view, theme)} {'; '.join(filter(None, details))}")
        themes.append(Record(id=theme.id, name=theme.text(TITLE), state=theme.text(_STATE), landed=theme.has(_LANDED)))
    density = {kind: sum(theme.text(Sys.SCOPE) == kind for theme in active) for kind in DENSITY}
    heading = "Active: " + ", ".join(f"{kind} {amount} of {DENSITY[kind]}" for kind, amount in density.items())
    return Result("\n".join([heading, *lines]), themes=themes, density=density)


@operation(Kind.READ, modes=_MODES, listed=_LISTED, example={"prose": "She tried the door again, and again it held."})
def theme_check_alignment(view: View, *, prose: str, sceneId: str | None = None) -> Result:
    """Which of each active theme's keywords some prose uses. It counts words, and cannot judge subtext.

    A theme's score is the share of the content words of its name and idea that occur in the prose.

    Args:
        prose: The text to check.
        sceneId: Its passage, to be told which themes should start, peak or end there.
    """
    scene = resolve(view, sceneId).id if sceneId else None
    used, lines, themes = content_words(words(prose)), [], []
    for theme in _themes(view):
        due = [point for point, place in _zone(view, theme).items() if place == scene] if scene else []
        cue = f" It should {' and '.join(due)} here." if due else ""
        if theme.text(_STATE) != ACTIVE:
            lines += [f"{_mention(view, theme)} is {theme.text(_STATE)}.{cue}"] if due else []
            continue
        written = words(f"{theme.text(TITLE)} {theme.text(Sys.IDEA)}")
        keywords = content_words(written)
        spelling = {stem(word): word for word in written}
        shared = sorted(spelling[keyword] for keyword in keywords & used)
        score = round(len(shared) / max(len(keywords), 1), 2)
        lines.append(f"{_mention(view, theme)} {score:.2f}: {first_few(shared, 12) or 'none of its keywords'}.{cue}")
        themes.append(Record(id=theme.id, name=theme.text(TITLE), score=score, keywords=shared))
    return Result("\n".join(lines) or "No theme is active. theme_activate starts one.", themes=themes)

import click

from memgraph.facades.shared.terminal import json_option, say, to_json, warn
from memgraph.text.wording import clip


@click.command("gate")
@click.argument("prompt", nargs=-1, required=True)
@click.option("--project", metavar="NAME", help="As memgraph's own --project.")
@click.option("--show", type=click.IntRange(0), default=6, show_default=True, help="How many candidates to list.")
@json_option
@click.pass_context
def command(context: click.Context, prompt: tuple[str, ...], project: str | None, show: int, as_json: bool) -> None:
    """Preview what a prompt would have injected in a new session, and why."""
    from memgraph.facades.hooks.event import PROMPT, Event, Reply
    from memgraph.facades.hooks.frame import frame
    from memgraph.facades.hooks.hook import Hook, Host
    from memgraph.facades.hooks.recall import weigh
    from memgraph.facades.hooks.sources import Sources

    options = context.find_root().params
    hook = Hook(Event(PROMPT, "", {}), Reply(), Host(options.get("store"), project or options.get("project")))
    hook.state = {}
    sources = Sources(hook, patient=True)
    with hook.session:
        chosen, candidates, _ = weigh(hook, sources, " ".join(prompt))
    warn(sources.remarks)
    if as_json:
        entries = [offer.data() | {"source": sources.name, "clear": offer in chosen} for offer in candidates]
        return say(to_json({"injected": entries[: len(chosen)], "candidates": entries[:show]}))
    lines = [frame(sources.name, [f"- {offer.line}" for offer in chosen]) or "Nothing would be injected."]
    if candidates[:show]:
        lines.append("Candidates, each with the probability that it is relevant (* is injected):")
    for offer in candidates[:show]:
        shared = ", ".join(offer.terms) or "by embedding"
        lines.append(f"{'*' if offer in chosen else ' '} {offer.score:.2f} {clip(offer.line, 80)} ({shared})")
    return say("\n".join(lines))

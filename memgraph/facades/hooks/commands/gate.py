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
    from memgraph.facades.hooks.event import Event
    from memgraph.facades.hooks.recall import framed, weigh
    from memgraph.facades.hooks.sources import Sources

    options = context.find_root().params
    event = Event("UserPromptSubmit", options.get("store"), project or options.get("project"))
    event.payload, event.state = {"prompt": " ".join(prompt)}, {}
    sources = Sources(event, patient=True)
    with sources.session:
        candidates = weigh(event, sources, event.prompt)
    chosen = [candidate for candidate in candidates if candidate.clear]
    warn(sources.remarks)
    if as_json:
        return say(
            to_json(
                {
                    "injected": [one._asdict() for one in chosen],
                    "candidates": [one._asdict() for one in candidates[:show]],
                }
            )
        )
    lines = framed(chosen) or ["Nothing would be injected."]
    if candidates[:show]:
        lines.append("Candidates, each with the probability that it is relevant (* is injected):")
    for one in candidates[:show]:
        shared = ", ".join(one.terms) or "by embedding"
        lines.append(f"{'*' if one.clear else ' '} {one.score:.2f} {clip(one.line, 80)} ({shared})")
    return say("\n".join(lines))

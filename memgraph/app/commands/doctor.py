import sys

import click

from memgraph.facades.setup.wiring import wiring_report
from memgraph.facades.shared.terminal import FINDINGS, json_option, open_session, show
from memgraph.features.maintenance.doctor import diagnose


@click.command("doctor")
@click.option(
    "--repair", is_flag=True, help="Adopt hand edits, and restore or salvage damaged files. Originals are kept."
)
@json_option
def command(repair: bool, as_json: bool) -> None:
    """Say which store is in use and why, and verify its files, its index and the clients' wiring.

    Exits 1 while a file is damaged or holds erased text, or a WIRING line needs mending.
    """
    with open_session() as session:
        result = diagnose(session, repair=repair)
        wiring = wiring_report(session.settings)
        result.text = "\n".join([result.text, *(line if fine else f"WIRING {line}" for fine, line in wiring)])
        result["wiring"] = [{"ok": fine, "text": line} for fine, line in wiring]
        result["ok"] = result["ok"] and all(fine for fine, _ in wiring)
        session.consulted.clear()  # the report names damaged files itself
        show(result, as_json=as_json)
    sys.exit(0 if result["ok"] else FINDINGS)

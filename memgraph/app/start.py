"""Where the program starts. A hook runs at every tool call, so it goes round click, which is slow to import."""

import gc
import sys


def main() -> None:
    arguments = sys.argv[1:]
    options = {}
    while arguments[2:] and arguments[0] in ("--store", "--project"):
        options[arguments[0].removeprefix("--")] = arguments[1]
        arguments = arguments[2:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        gc.disable()  # the process ends in a moment
        from memgraph.facades.hooks.dispatch import run_command
        from memgraph.facades.hooks.hook import Host

        run_command(arguments[1:], Host(options.get("store"), options.get("project")))
    from memgraph.app import main as program

    program.main()

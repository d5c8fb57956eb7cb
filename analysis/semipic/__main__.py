"""`python -m semipic COMMAND`: the commands that the semipic program hands over."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

import matplotlib

from semipic.errors import SemipicError

# Each module has `register(commands)`, which adds a parser whose `handler` default returns the exit status.
COMMANDS = {"report": "report.command", "compare": "compare", "reproduce": "reproduce.command"}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="semipic", description="Figures and reports of semipic's results.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    arguments = sys.argv[1:] if arguments is None else arguments
    # A command does not wait for the libraries of the others.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        import_module(f"semipic.{COMMANDS[name]}").register(commands)
    options = parser.parse_args(arguments)
    matplotlib.use("agg")
    try:
        return int(options.handler(options))
    except (SemipicError, OSError) as error:
        print(f"semipic: {error}", file=sys.stderr)
        return error.status if isinstance(error, SemipicError) else 1


if __name__ == "__main__":
    sys.exit(main())

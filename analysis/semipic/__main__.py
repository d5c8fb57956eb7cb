"""`python -m semipic COMMAND`: the commands that the semipic program hands over."""

import argparse
import sys
from collections.abc import Sequence

import matplotlib

from semipic import compare
from semipic.errors import SemipicError
from semipic.report import command as report
from semipic.reproduce import command as reproduce

# Each module has `register(commands)`, which adds a parser whose `handler` default returns the exit status.
COMMANDS = (report, compare, reproduce)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="semipic", description="Figures and reports of semipic's results.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.register(commands)
    options = parser.parse_args(arguments)
    matplotlib.use("agg")
    try:
        return int(options.handler(options))
    except (SemipicError, OSError) as error:
        print(f"semipic: {error}", file=sys.stderr)
        return error.status if isinstance(error, SemipicError) else 1


if __name__ == "__main__":
    sys.exit(main())

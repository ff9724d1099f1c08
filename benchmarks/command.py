"""What the commands that read a set of conversations have in common."""

import argparse
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from memreel.errors import MemreelError


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def parser_for(description: str | None, *, first: int | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "data", help="a LoCoMo or LongMemEval file, a PrefEval or Memora folder, or JSON Lines"
    )
    parser.add_argument(
        "--first",
        type=positive,
        default=first,
        metavar="N",
        help=f"only the first N conversations (default: {first or 'all'})",
    )
    return parser


def report(measure: Callable[[], Mapping[str, Any]]) -> None:
    """The last line printed is one JSON object, or else one sentence on what went wrong."""
    try:
        print(json.dumps(measure()))
    except MemreelError as error:
        sys.exit(str(error))


def print_row(*cells: object) -> None:
    """A row of a Markdown table, as soon as it is known."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))

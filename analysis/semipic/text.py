"""Values as people read them, in tables for a terminal, a page or Markdown."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

Cells = Sequence[Sequence[str]]
"""Rows of a table; the first holds the headings."""


def _scaled(value: float, units: Sequence[tuple[float, str]]) -> str:
    size, name = next((unit for unit in units if abs(value) >= 0.9995 * unit[0]), units[-1])
    scaled = value / size
    return f"{scaled:.0f} {name}" if abs(scaled) >= 100 else f"{scaled:.3g} {name}"


def duration(seconds: float) -> str:
    return _scaled(seconds, [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")])


def size(count: float) -> str:
    return _scaled(count, [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")])


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def shown(value: object, name: str = "") -> str:
    """A JSON value on one line. The `name` of a figure gives its unit."""
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return json.dumps(value, ensure_ascii=False)
    if "seconds" in name:
        return duration(value)
    if name.endswith("_bytes"):
        return size(value)
    return str(value) if isinstance(value, int) else f"{value:.3g}"


def flattened(value: Any, path: str = "") -> dict[str, Any]:
    """The leaves of a JSON value by dotted path, as `--set` spells them. A list of plain values is a leaf."""
    if isinstance(value, dict) and value:
        members = list(value.items())
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        members = list(enumerate(value))
    else:
        return {path: value} if path else {}
    leaves: dict[str, Any] = {}
    for key, member in members:
        leaves |= flattened(member, f"{path}.{key}" if path else str(key))
    return leaves


def printable(text: object, width: int) -> str:
    """On one line of at most `width` letters, with no control characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[: width + 1])
    return line if len(line) <= width else line[: width - 1] + "…"


def aligned(rows: Cells) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def fenced(code: str, language: str) -> str:
    """A Markdown block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def markdown_table(rows: Cells) -> str:
    ruled = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    escapes = str.maketrans({"|": r"\|", "\n": " ", "\r": " ", "`": r"\`"})
    return "\n".join("| " + " | ".join(cell.translate(escapes) for cell in row) + " |" for row in ruled)

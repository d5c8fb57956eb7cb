"""Writes an experiment's findings: its figures, and its table as text and as Markdown."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semipic.reproduce.experiment import Experiment, Findings
from semipic.style import save_figure

HEADINGS = ("Quantity", "Paper", "Ours", "Tolerance", "Result")


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def text_table(findings: Findings) -> str:
    return aligned([HEADINGS, *(check.cells for check in findings.checks)])


def _markdown_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _hardware(machine: dict[str, Any]) -> str:
    keys = ("device", "ranks", "threads", "compiler", "revision")
    return ", ".join(f"{key} {machine[key]}" for key in keys if key in machine) or "not recorded"


def write_results(experiment: Experiment, findings: Findings, command: str, folder: Path) -> Path:
    """Returns the path of results.md, which links the figures beside it."""
    images = [save_figure(figure, folder / f"{stem}.png") for stem, figure in findings.figures.items()]
    rows = [HEADINGS, ["---"] * len(HEADINGS), *(check.cells for check in findings.checks)]
    paragraphs = [
        f"# {experiment.summary}",
        f"After {experiment.source}.",
        f"```sh\n{command}\n```",
        f"Hardware: {_hardware(findings.machine)}.",
        "\n".join(map(_markdown_row, rows)),
        *findings.notes,
        *(f"![{image.stem}]({image.name})" for image in images),
    ]
    path = folder / "results.md"
    path.write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    return path

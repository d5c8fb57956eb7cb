"""Writes an experiment's findings: its figures, and its table as text and as Markdown."""

from pathlib import Path
from typing import Any

from semipic.reproduce.experiment import Experiment, Findings
from semipic.style import save_figure
from semipic.text import aligned, fenced, markdown_table

PAGE = "results.md"
HEADINGS = ("Quantity", "Paper", "Ours", "Tolerance", "Result")


def text_table(findings: Findings) -> str:
    return aligned([HEADINGS, *(check.cells for check in findings.checks)])


def _hardware(machine: dict[str, Any]) -> str:
    keys = ("device", "simd", "ranks", "threads", "compiler", "revision")
    return ", ".join(f"{key} {machine[key]}" for key in keys if machine.get(key)) or "not recorded"


def write_results(experiment: Experiment, findings: Findings, command: str, folder: Path) -> Path:
    """Returns the path of results.md, which links the figures beside it."""
    images = [save_figure(figure, folder / f"{stem}.png") for stem, figure in findings.figures.items()]
    rows = [HEADINGS, *(check.cells for check in findings.checks)]
    paragraphs = [
        f"# {experiment.summary}",
        *([f"After {experiment.source}."] if experiment.source else []),
        fenced(command, "sh"),
        f"Hardware: {_hardware(findings.machine)}.",
        markdown_table(rows),
        *findings.notes,
        *(f"![{image.stem}]({image.name})" for image in images),
    ]
    path = folder / PAGE
    path.write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
    return path

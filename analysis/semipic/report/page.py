"""One HTML page that needs no other file and runs no script. Every string given to it is shown as text."""

import base64
from collections.abc import Callable, Mapping
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semipic.report.panels import WIDTH
from semipic.style import laid_out, save_figure
from semipic.text import Cells, flattened, printable, shown

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_UNBROKEN_CELL = 28  # letters; a longer cell may wrap


def _table(rows: Cells) -> str:
    def cell(text: str) -> str:
        return ('<td class="short">' if len(text) <= _UNBROKEN_CELL else "<td>") + f"{escape(text)}</td>"

    head = "".join(f"<th>{escape(text)}</th>" for text in rows[0])
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>\n" for row in rows[1:])
    return f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'


class Page:
    def __init__(self, folder: Path, title: str, subtitle: str) -> None:
        self._folder = folder
        self._title = escape(title)
        self._parts = [f"<header><h1>{self._title}</h1><p>{escape(subtitle)}</p></header>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def alert(self, text: str) -> None:
        """Several sections may meet one damaged file; it is told once."""
        if (part := f'<p class="alert">{escape(text)}</p>') not in self._parts:
            self._parts.append(part)

    def code(self, text: str) -> None:
        self._parts.append(f"<pre>{escape(text)}</pre>")

    def tiles(self, values: Mapping[str, str]) -> None:
        tiles = (
            f"<div><dt>{escape(name)}</dt><dd>{escape(text)}</dd></div>" for name, text in values.items()
        )
        self._parts.append(f'<dl class="tiles">{"".join(tiles)}</dl>')

    def table(self, rows: Cells) -> None:
        self._parts.append(_table(rows))

    def record(self, record: Mapping[str, Any], folded_as: str = "", exact: bool = False) -> None:
        """A JSON object as a table of its leaves, optionally folded away behind a label."""
        leaves = flattened(record).items()
        rows = [[path, printable(value if exact else shown(value, path), 400)] for path, value in leaves]
        table = _table([["Key", "Value"], *rows])
        self._parts.append(
            f"<details><summary>{escape(folded_as)}</summary>{table}</details>" if folded_as else table
        )

    def figure(self, stem: str, figure: Figure, caption: str) -> None:
        """Embeds the figure, and also saves it as figures/STEM.png and figures/STEM.pdf."""
        png = save_figure(laid_out(figure), self._folder / "figures" / f"{stem}.png")
        self._embed(png, figure.get_figwidth(), caption)
        save_figure(figure, self._folder / "figures" / f"{stem}.pdf")

    def movie(self, stem: str, save: Callable[[Path], Path], caption: str) -> None:
        """Has `save` write figures/STEM.gif, and embeds it."""
        self._embed(save(self._folder / "figures" / f"{stem}.gif"), WIDTH, caption)

    def _embed(self, path: Path, inches: float, caption: str) -> None:
        source = f"data:image/{path.suffix[1:]};base64,{base64.b64encode(path.read_bytes()).decode()}"
        self._parts.append(
            f'<figure><img src="{source}" alt="{escape(caption)}" width="{inches * 104:.0f}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def write(self) -> Path:
        style = files("semipic.report").joinpath("page.css").read_text(encoding="utf-8")
        lines = [
            '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{self._title} · semipic</title><style>\n{style}</style></head><body>",
            *self._parts,
            "</body></html>\n",
        ]
        path = self._folder / "report.html"
        path.write_text("\n".join(lines), encoding="utf-8", errors="replace")
        return path

"""Movies of snapshots and diagnostics. They are GIF files, which need no encoder and no script."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from PIL import Image

from semipic.datasets.coordinates import time_coordinates
from semipic.report.diagnostic_figure import quantities, sample_panel
from semipic.report.labels import at
from semipic.report.panels import Panel, on_one_scale, panel_figure
from semipic.report.section import Section
from semipic.report.snapshot_figures import key_panels, phase_space_panel
from semipic.run import Run
from semipic.style import COLORS, POSITIVE_MAP, SIGNED_MAP

MOST_FRAMES = 60
_MOST_PANELS = 3
_SHADES = {"gray": 20, POSITIVE_MAP: 96, SIGNED_MAP: 115}
_DPI = 110
_MILLISECONDS = 150
_LAST_MILLISECONDS = 1200


def _palette() -> Image.Image:
    """A GIF has 256 colours. Chosen frame by frame, they flicker and leave out the ends of a colour scale."""
    parts = [colormaps[name](np.linspace(0, 1, count))[:, :3] for name, count in _SHADES.items()]
    parts += [1 - strength * (1 - to_rgba_array(COLORS)[:, :3]) for strength in (1, 0.7, 0.35)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * np.concatenate(parts)).astype(np.uint8).tobytes())
    return palette


@dataclass(frozen=True)
class Movie:
    stem: str
    subject: str
    times: xr.DataArray
    panels_at: Callable[[int], Sequence[Panel]]
    across: int = 0
    one_legend: bool = False

    @property
    def samples(self) -> list[int]:
        count = self.times.size
        return [round(place) for place in np.linspace(0, count - 1, min(count, MOST_FRAMES))]

    @property
    def caption(self) -> str:
        which = "all" if self.times.size <= MOST_FRAMES else f"{MOST_FRAMES} of the"
        return f"A movie of {self.subject}, at {which} {self.times.size} times."

    def frames(self) -> list[tuple[Panel, ...]]:
        """A panel keeps its scale from the first frame to the last."""
        places = [on_one_scale(place) for place in zip(*map(self.panels_at, self.samples), strict=True)]
        # A field that is zero throughout is left out, unless that would break up a table of panels.
        moving = [place for place in places if self.across or place[0].span != (0, 0)]
        return list(zip(*(moving or places), strict=True))

    def save(self, path: Path) -> Path:
        images: list[Image.Image] = []
        last, palette = None, _palette()
        # The last frame sets the layout of all, so that the panels stand still.
        for sample, panels in reversed(list(zip(self.samples, self.frames(), strict=True))):
            figure = panel_figure(panels, self.across, self.one_legend, at(self.times[sample]), like=last)
            last = last or figure
            figure.savefig(buffer := BytesIO(), format="png", dpi=_DPI, pil_kwargs={"compress_level": 0})
            images.append(
                Image.open(buffer).convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE)
            )
        first, *others = reversed(images)
        durations = [_MILLISECONDS] * len(others) + [_LAST_MILLISECONDS]
        path.parent.mkdir(parents=True, exist_ok=True)
        first.save(path, save_all=True, append_images=others, duration=durations, loop=0)
        return path


def run_movies(run: Run) -> Iterator[Movie]:
    """Of the fields, the particles, and each diagnostic that holds a map, if they have two times."""
    if sum(snapshot.mesh_time() is not None for snapshot in run.snapshots) > 1:
        section = Section.of(run.fields)
        yield Movie("movie", "the snapshots", run.fields["time"], lambda i: key_panels(section.at(i)))
    if len(particles := [snapshot for snapshot in run.snapshots if snapshot.species]) > 1:
        coords = time_coordinates([one.step for one in particles], [one.time for one in particles])
        times, cells = xr.Dataset(coords=coords)["time"], run.input["grid"]["cells"]
        yield Movie(
            "movie_phase_space",
            "phase space",
            times,
            lambda i: [phase_space_panel(particles[i], cells)],
            1,
            True,
        )
    for name in run.diagnostics:
        if movie := _diagnostic_movie(name, run.dataset(name)):
            yield movie


def _diagnostic_movie(name: str, dataset: xr.Dataset) -> Movie | None:
    if dataset.sizes["time"] < 2 or dataset.attrs["type"] == "tracks":
        return None
    maps = [(title, data) for title, data in quantities(dataset).items() if data.ndim > 2]

    def panels_at(sample: int) -> list[Panel]:
        return [sample_panel(dataset, title, data, sample) for title, data in maps[:_MOST_PANELS]]

    return (
        Movie(f"movie_diagnostic_{name}", f"diagnostics/{name}.csv", dataset["time"], panels_at)
        if maps
        else None
    )

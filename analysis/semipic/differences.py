"""How two runs differ: in their records, their history and their last common snapshot."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semipic.run import Run
from semipic.snapshot import Snapshot
from semipic.table import Array
from semipic.text import aligned, flattened, printable

# These describe the solve, or are round-off themselves, so two right runs need not agree on them.
UNJUDGED_COLUMNS = ("iterations", "residual", "gauss_residual", "energy_factor")


@dataclass(frozen=True)
class Difference:
    name: str
    largest: float
    """The largest absolute difference; infinite where the two cannot be set side by side."""
    scale: float = 0
    """The largest magnitude of the quantity, or of those that share its unit."""
    note: str = ""
    judged: bool = True

    @property
    def relative(self) -> float:
        return self.largest / self.scale if self.scale > 0 else self.largest


def _largest(*arrays: Array) -> float:
    return float(np.max([np.max(np.abs(array), initial=0) for array in arrays]))


def _difference(name: str, first: Array, second: Array) -> Difference:
    if first.shape != second.shape:
        return Difference(name, np.inf, note=f"shapes {first.shape} and {second.shape}")
    return Difference(name, _largest(first - second), _largest(first, second))


def common_steps(first: Run, second: Run) -> Array:
    return np.intersect1d(first.history.get("step", []), second.history.get("step", []))


def history_differences(first: Run, second: Run) -> list[Difference]:
    """Over the steps that both recorded. Energies are measured against the total."""
    a, b = first.history, second.history
    steps, in_a, in_b = np.intersect1d(a.get("step", []), b.get("step", []), return_indices=True)
    if not steps.size:
        return []
    found = []
    for name in list(a | b)[1:]:
        if name not in a or name not in b:
            note = f"only in {'A' if name in a else 'B'}"
            found.append(Difference(name, np.inf, 0, note, name not in UNJUDGED_COLUMNS))
            continue
        gaps = np.abs(a[name][in_a] - b[name][in_b])
        unit = (
            "energy_total"
            if name.startswith(("energy_", "ledger_")) and name not in UNJUDGED_COLUMNS
            else name
        )
        note = f"at step {steps[gaps.argmax()]:.0f}" if gaps.any() else ""
        scale = _largest(a[unit][in_a], b[unit][in_b])
        found.append(Difference(name, _largest(gaps), scale, note, name not in UNJUDGED_COLUMNS))
    return found


def _record(snapshot: Snapshot, name: str) -> Array:
    return np.stack([snapshot.mesh(name, component).values for component in snapshot.components(name)])


def _mesh_difference(first: Run, a: Snapshot, b: Snapshot, name: str) -> Difference:
    """A pressure is what is left of the second moment after the flow's, so it has that one's round-off."""
    found = _difference(name, _record(a, name), _record(b, name))
    for species in first.input.get("species", []):
        density, current = (f"{moment}_{species['name']}" for moment in ("rho", "J"))
        if name.startswith("P") and name[4:] == species["name"] and {density, current} <= set(a.meshes):
            charge = np.abs(_record(a, density)[0] * species["charge_to_mass"])
            flow = np.divide(
                (_record(a, current) ** 2).sum(axis=0), charge, where=charge > 0, out=np.zeros_like(charge)
            )
            return replace(found, scale=found.scale + _largest(flow))
    return found


def _particle_differences(first: Snapshot, second: Snapshot, species: str) -> Iterator[Difference]:
    a, b = first.particles(species), second.particles(species)
    if not np.array_equal(a.id, b.id):
        yield Difference(species, np.inf, note=f"different ids; {a.id.size} and {b.id.size} particles")
        return
    # Velocities near c hardly differ, however far apart the momenta are.
    for quantity in ("position", "momentum" if np.ndim(a.lorentz_factor) else "velocity", "charge"):
        yield _difference(f"{species} {quantity}", getattr(a, quantity), getattr(b, quantity))


def _last_common(first: Run, second: Run, part: str) -> tuple[Snapshot, Snapshot, list[str]] | None:
    """The last snapshots of one step that share some "meshes" or "species", and the shared names."""
    others = {snapshot.step: snapshot for snapshot in second.snapshots}
    for a in reversed(first.snapshots):
        b = others.get(a.step)
        if b and (names := [name for name in getattr(a, part) if name in getattr(b, part)]):
            return a, b, names
    return None


def differences(first: Run, second: Run) -> dict[str, list[Difference]]:
    """By section: the history, then the last common fields and particles, which are matched by id."""
    sections = {"History": history_differences(first, second)}
    if common := _last_common(first, second, "meshes"):
        a, b, names = common
        sections[f"Fields at step {a.step}"] = [_mesh_difference(first, a, b, n) for n in names]
    if common := _last_common(first, second, "species"):
        a, b, names = common
        sections[f"Particles at step {a.step}"] = [d for n in names for d in _particle_differences(a, b, n)]
    return {title: found for title, found in sections.items() if found}


def worst_of(sections: Mapping[str, list[Difference]]) -> Difference | None:
    """The largest relative difference that is judged. A NaN counts as largest."""
    judged = [difference for found in sections.values() for difference in found if difference.judged]
    return judged[int(np.argmax([difference.relative for difference in judged]))] if judged else None


def changed_values(title: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> str:
    a, b = flattened(first), flattened(second)
    rows = [
        [
            printable(path, 60),
            *(printable(json.dumps(side.get(path), ensure_ascii=False), 50) for side in (a, b)),
        ]
        for path in a | b
        if a.get(path) != b.get(path) and not path.startswith(("chosen_by_auto.", "fixed_constants"))
    ]
    return aligned([[title, "A", "B"], *rows]) if rows else f"{title}: the same"

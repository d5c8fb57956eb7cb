"""The rows of an experiment's table: the paper's value, ours, and the bound that ours must meet."""

from dataclasses import dataclass

Published = float | str | None
"""A paper's number or its words; None where it gives neither."""


@dataclass(frozen=True)
class Check:
    quantity: str
    paper: Published
    ours: float
    tolerance: str = ""
    passed: bool | None = None
    """None for a number that is shown beside the paper's but has no bound."""
    scattered: bool = False
    """Theory does not give its value, so `scatter.bounded` finds its bound."""
    within: float | None = None
    """The share of the paper's value by which it may differ, at the scales that stand for the paper's run."""

    @property
    def cells(self) -> tuple[str, ...]:
        verdict = {None: "no bound", True: "pass", False: "FAIL"}[self.passed]
        return self.quantity, _text(self.paper), _text(self.ours), self.tolerance or "-", verdict


def _text(value: Published) -> str:
    return "-" if value is None else value if isinstance(value, str) else f"{value:.4g}"


def scattered(quantity: str, paper: Published, ours: float, within: float | None = None) -> Check:
    return Check(quantity, paper, ours, scattered=True, within=within)


def near(quantity: str, paper: Published, ours: float, theory: float, relative: float) -> Check:
    bound = f"{100 * relative:g}% of {theory:.4g}"
    return Check(quantity, paper, ours, bound, bool(abs(ours - theory) <= relative * abs(theory)))


def at_most(quantity: str, paper: Published, ours: float, bound: float) -> Check:
    return Check(quantity, paper, ours, f"at most {bound:g}", bool(ours <= bound))


def at_least(quantity: str, paper: Published, ours: float, bound: float) -> Check:
    return Check(quantity, paper, ours, f"at least {bound:g}", bool(ours >= bound))


def between(quantity: str, paper: Published, ours: float, low: float, high: float) -> Check:
    return Check(quantity, paper, ours, f"{low:g} to {high:g}", bool(low <= ours <= high))

"""The rows of the table, and their text."""
from dataclasses import dataclass


def _digits(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _scaled(number, units):
    for unit in units:
        if number < 999.5 or unit == units[-1]:
            return f"{_digits(number)} {unit}"
        number /= 1000


def duration(nanoseconds):
    return _scaled(nanoseconds, ["ns", "µs", "ms", "s"])


def size(size_bytes):
    return _scaled(size_bytes, ["B", "kB", "MB", "GB"])


@dataclass
class Row:
    """A figure of ours, beside a peer's if there is one.

    The ratio says how many times as fast we are, and `goal` is its least. With `cost` it is ours
    over the peer's, and `goal` is its most. `chart` names the row's bar in the chart.
    """
    measure: str
    ours: float
    peer: str = ""
    theirs: float = 0
    goal: float = 0
    cost: bool = False
    unit: callable = duration
    chart: str = ""

    @property
    def ratio(self):
        return self.ours / self.theirs if self.cost else self.theirs / self.ours

    def cells(self):
        if not self.theirs:
            return [self.measure, self.unit(self.ours), "", "", "", ""]
        met = self.ratio <= self.goal if self.cost else self.ratio >= self.goal
        goal = f"{'≤' if self.cost else '≥'} {self.goal:g}: {'met' if met else '**missed**'}"
        return [self.measure, self.unit(self.ours), self.peer, self.unit(self.theirs),
                f"{_digits(self.ratio)}x {'as much' if self.cost else 'as fast'}",
                goal if self.goal else ""]


HEADINGS = ["Measure", "shaderd", "Beside", "Its figure", "Ratio", "Goal"]
WIDTHS = [66, 9, 26, 10, 18, 18]


def line(cells):
    padded = [cell.ljust(width) for cell, width in zip([*cells, *[""] * len(WIDTHS)], WIDTHS)]
    return f"| {' | '.join(padded)} |"


def heading_lines():
    return [line(HEADINGS), line(["-" * width for width in WIDTHS])]

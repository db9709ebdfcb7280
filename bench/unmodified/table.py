"""The figures beside what the project requires of them on a GPU."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass

# The least speed with clmulti-run, over the speed without it, for each row that matches.
LEAST_GAINS = {
    r"app\..*": 0.95,
    r"pyopencl\.axpy_sin": 10,
    r"pyopencl\.arrays": 1.3,
    r"clblast\..*": 2,
    r"large_kernels": 0.98,
    r"upload|download": 2,
}
LEAST_MEAN_GAIN = 2.5


@dataclass
class Row:
    name: str
    seconds_without: float
    seconds_with: float
    launches: int
    driver_launches: int
    has_same_results: bool

    @property
    def gain(self) -> float:
        return self.seconds_without / self.seconds_with


@dataclass
class ShortRuns:
    """A program with 50 ms of work, run again and again from an empty cache."""

    name: str
    gains: list[float]
    warm_gain: float
    start_delay: float
    end_delay: float


HEADING = f"{'':28}{'without':>12}{'with':>12}{'launches':>16}{'speed':>9}{'required':>10}"


def verdict(is_met: bool) -> str:
    return "" if is_met else "  MISSED"


def line_of(row: Row) -> str:
    required = "".join(
        f"{least:9}x{verdict(row.gain >= least)}"
        for pattern, least in LEAST_GAINS.items()
        if re.fullmatch(pattern, row.name)
    )
    return (
        f"{row.name:28}{row.seconds_without * 1e3:9.3f} ms{row.seconds_with * 1e3:9.3f} ms"
        f"{f'{row.launches} in {row.driver_launches}':>16}{row.gain:8.2f}x{required}"
        f"{'' if row.has_same_results else '  WRONG RESULTS'}"
    )


def lines_of_means(rows: list[Row]) -> list[str]:
    lines = []
    for size in ("small", "large"):
        for habit in ("", "/event", "/finish"):
            gains = [
                row.gain for row in rows if re.fullmatch(rf"app\.{size}\.\w+{habit}", row.name)
            ]
            if gains:
                mean = statistics.geometric_mean(gains)
                title = f"app.{size}.*{habit}, geometric mean of {len(gains)}"
                required = f"{LEAST_MEAN_GAIN:9}x{verdict(mean >= LEAST_MEAN_GAIN)}"
                lines.append(f"{title:68}{mean:8.2f}x{required * (size + habit == 'small')}")
    return lines


def lines_of_short_runs(runs: ShortRuns) -> list[str]:
    share = runs.gains[2] / runs.warm_gain
    gains = " ".join(f"{gain:.2f}x" for gain in runs.gains)
    start, end = runs.start_delay * 1e3, runs.end_delay
    return [
        f"{runs.name}: speed of each run {gains}, warm {runs.warm_gain:.2f}x",
        f"{'  the third run, against warm':68}{share:8.2f}x{0.9:9}x{verdict(share >= 0.9)}",
        f"{'  a warm run starts later by':68}{start:6.1f} ms{20:7} ms{verdict(start <= 20)}",
        f"{'  the slowest run ends later by':68}{end:7.2f} s{2:8} s{verdict(end <= 2)}",
    ]

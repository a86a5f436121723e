"""A sweep's rows, pooled over seeds and given intervals."""

import math
import statistics
from dataclasses import dataclass
from typing import Any

from scipy.special import stdtrit

from .folder import Result

Z = statistics.NormalDist().inv_cdf(0.975)
TITLES = {"sampling_rate": "sampling rate", "turbulence_layers": "turbulence layers", "d_over_r0": "D/r0"}


@dataclass(frozen=True)
class Cell:
    """The results that differ only in their seed."""

    results: list[Result]
    mean: float
    interval: tuple[float, float] | None  # 95%

    def __getitem__(self, column: str) -> Any:
        return self.results[0].row.get(column)

    def average(self, column: str) -> float:
        return statistics.fmean(result.row.get(column, math.nan) for result in self.results)


@dataclass(frozen=True)
class Summary:
    metric: str
    axes: list[str]  # those that vary, without the seed
    cells: list[Cell]

    @classmethod
    def of(cls, results: list[Result], metric: str, axes: list[str]) -> "Summary":
        axes = [axis for axis in axes if axis not in ("seed", "seed_everything")]
        groups: dict[tuple[Any, ...], list[Result]] = {}
        for result in results:
            groups.setdefault(tuple(result.row.get(axis) for axis in axes), []).append(result)
        varying = [axis for number, axis in enumerate(axes) if len({key[number] for key in groups}) > 1]
        return cls(
            metric, varying or axes[-1:] or ["sampling_rate"], [_pool(group, metric) for group in groups.values()]
        )

    @property
    def is_percentage(self) -> bool:
        return self.metric.endswith("accuracy")

    @property
    def metric_title(self) -> str:
        return title(self.metric) + (" (%)" if self.is_percentage else "")

    def scaled(self, value: float) -> float:
        return 100 * value if self.is_percentage else value

    def number(self, value: float) -> str:
        if math.isnan(value):
            return ""
        return f"{100 * value:.1f}" if self.is_percentage else f"{value:.4g}"

    def label(self, cell: Cell, axes: list[str] | None = None) -> str:
        return ", ".join(describe(axis, cell[axis]) for axis in (self.axes if axes is None else axes))

    @property
    def baselines(self) -> dict[str, str]:
        """The columns that hold the same metric for other methods, such as test/psnr_bicubic."""
        columns = (column for cell in self.cells for column in cell.results[0].row)
        return {c[len(self.metric) + 1 :].replace("_", " "): c for c in columns if c.startswith(f"{self.metric}_")}

    def table(self) -> tuple[list[str], list[list[str]]]:
        columns = list(dict.fromkeys([*self.axes, "measurements", "exposures"]))
        columns += ["d_over_r0"] if any(cell["d_over_r0"] for cell in self.cells) else []
        beside = self.baselines
        rows = [
            [
                *(text(column, cell[column]) for column in columns),
                *(self.number(cell.average(column)) for column in beside.values()),
                self.number(cell.mean),
                " to ".join(map(self.number, cell.interval or ())),
            ]
            for cell in self.cells
        ]
        return [*map(title, columns), *beside, self.metric_title, "95% interval"], rows

    @property
    def interval_note(self) -> str:
        repeated = any(len(cell.results) > 1 for cell in self.cells)
        if not self.is_percentage:
            return "Values are means over seeds, with Student's t intervals." if repeated else "Each value is one run."
        if repeated:
            return (
                "Values are means over seeds, with Student's t intervals; a single run has Wilson's interval "
                "over its samples."
            )
        return "Each value is one run. Its interval (Wilson's) covers the choice of samples, not of the seed."


def title(column: str) -> str:
    return TITLES.get(column, column.replace("/", " ").replace("_", " ") if "/" in column else column)


def text(column: str, value: Any) -> str:
    if isinstance(value, float):
        return (
            f"{100 * value:.3g}%"
            if column.endswith("sampling_rate")
            else f"{value:.3g}"
            if column == "d_over_r0"
            else f"{value:g}"
        )
    return "none" if value is None else str(value)


def describe(axis: str, value: Any) -> str:
    if axis == "turbulence_layers":
        return f"{value} layers"
    return (
        text(axis, value)
        if axis == "sampling_rate" or (isinstance(value, str) and "." not in axis)
        else f"{axis.rsplit('.', 1)[-1]} {text(axis, value)}"
    )


def wilson(share: float, samples: float) -> tuple[float, float]:
    centre = share + Z**2 / (2 * samples)
    half = Z * math.sqrt(share * (1 - share) / samples + Z**2 / (4 * samples**2))
    return (centre - half) / (1 + Z**2 / samples), (centre + half) / (1 + Z**2 / samples)


def _pool(results: list[Result], metric: str) -> Cell:
    values = [result.row.get(metric, math.nan) for result in results]
    mean = statistics.fmean(values)
    if len(values) > 1 and math.isfinite(mean):
        half = stdtrit(len(values) - 1, 0.975) * statistics.stdev(values) / math.sqrt(len(values))
        low, high = (0, 1) if metric.endswith("accuracy") else (-math.inf, math.inf)
        return Cell(results, mean, (max(low, mean - half), min(high, mean + half)))
    samples = results[0].row.get(metric.removesuffix("accuracy") + "samples")
    return Cell(results, mean, wilson(mean, samples) if samples else None)

"""One W&B run with a whole sweep's curves and table, so that they exist offline too."""

import re
from dataclasses import dataclass
from typing import Any, Self

from ..tracking import Project, flat_key, start_run
from . import charts
from .folder import SweepFolder
from .summary import Summary

MOST_CURVES, MOST_TABLE_ROWS = 24, 10_000


@dataclass(frozen=True)
class Overview:
    """What the summary run logs, under the keys that the dashboard's panels read."""

    project: Project
    summary: Summary
    x_key: str
    curves: dict[str, dict[float, float]]  # for each key, the mean score at each x

    @classmethod
    def of(cls, folder: SweepFolder) -> Self | None:
        manifest, results = folder.manifest(), folder.results()
        if not results:
            return None
        summary = Summary.of(results, manifest["metric"], manifest["axes"])
        x_axis, series = charts.series(summary)
        levels = list(dict.fromkeys(cell[x_axis] for cell in summary.cells))
        numeric = all(type(level) in (int, float) for level in levels)
        curves: dict[str, dict[float, float]] = {}
        for label, cells in list(series.items())[:MOST_CURVES]:
            key = f"curves/{re.sub(r'[^A-Za-z0-9%]+', '_', label or summary.metric)}"
            key += f"_{len(curves)}" if key in curves else ""
            curves[key] = {cell[x_axis] if numeric else levels.index(cell[x_axis]): cell.mean for cell in cells}
        project = Project(manifest["name"], manifest.get("project"), manifest.get("entity"))
        return cls(project, summary, flat_key(x_axis) + ("" if numeric else "_number"), curves)


def log_summary(folder: SweepFolder) -> None:
    """Does nothing unless there are new results."""
    if not (folder.summary_due.exists() and (overview := Overview.of(folder))):
        return
    import wandb

    summary, curves = overview.summary, overview.curves
    rows = [result.row for cell in summary.cells for result in cell.results][:MOST_TABLE_ROWS]
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with start_run(overview.project, folder.path, f"{overview.project.group} summary", "summary", {}) as run:
        run.define_metric("curves/*", step_metric=overview.x_key)
        for x in sorted({x for curve in curves.values() for x in curve}):
            run.log({overview.x_key: x} | {key: curve[x] for key, curve in curves.items() if x in curve})
        table: Any = [[row.get(column) for column in columns] for row in rows]
        xs, ys = [list(curve) for curve in curves.values()], [list(curve.values()) for curve in curves.values()]
        names = [key.removeprefix("curves/") for key in curves]
        run.log(
            {
                "results": wandb.Table(list(map(flat_key, columns)), table, allow_mixed_types=True),
                "chart": wandb.plot.line_series(xs, ys, names, summary.metric, overview.x_key),
            }
        )
    folder.summary_due.unlink()

"""A sweep's W&B workspace."""

from typing import Any

import numpy as np
import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from ..tracking import flat_key
from .folder import SweepFolder
from .summary import title
from .summary_run import Overview


def build_workspace(folder: SweepFolder, entity: str | None = None) -> workspaces.Workspace:
    if not (overview := Overview.of(folder)):
        raise ValueError(f"{folder.path} has no finished trial yet")
    metric, first = overview.summary.metric, overview.summary.cells[0].results[0]
    xs = [x for curve in overview.curves.values() for x in curve]
    curves = panels.LinePlot(
        title=f"{title(metric)} against {title(overview.x_key)}",
        x=overview.x_key,
        y=list(overview.curves),
        log_x=0 < 5 * min(xs) < max(xs),
    )
    axes: list[Any] = [panels.Config(flat_key(axis)) for axis in _trained_axes(folder)]
    columns = [panels.ParallelCoordinatesPlotColumn(column) for column in (*axes, panels.SummaryMetric(metric))]
    with np.load(first.pictures) as saved:
        pictures = [name for name in ("panel", "patterns", "scenes") if name in saved]
    sections: dict[str, list[Any]] = {
        "Results": [curves, panels.ParallelCoordinatesPlot(title="Trials", columns=columns)],
        "Patterns and samples": [panels.MediaBrowser(title=name, media_keys=[name]) for name in pictures],
        "Training": [panels.LinePlot(title="Training loss", x="trainer/global_step", y=["train/loss"])],
    }
    place = overview.project.options()
    return workspaces.Workspace(
        entity=entity or place["entity"] or "",
        project=place["project"],
        name=overview.project.group,
        sections=[workspaces.Section(name=name, panels=own, is_open=True) for name, own in sections.items()],
        runset_settings=workspaces.RunsetSettings(filters=[workspaces.Metric("Group") == overview.project.group]),
    )


def _trained_axes(folder: SweepFolder) -> list[str]:
    """The axes that differ between trials, under their names in a run's config."""
    manifest = folder.manifest()
    columns = [trial["evaluations"][0]["columns"] for trial in manifest["trials"]]
    varied = [axis for axis in manifest["axes"] if len({repr(trial.get(axis)) for trial in columns}) > 1]
    return [axis.removeprefix("train_") if axis[6:] in manifest["axes"] else axis for axis in varied] or ["seed"]

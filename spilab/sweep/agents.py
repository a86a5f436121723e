"""A sweep file as a W&B sweep, whose agents each run one trial at a time."""

from pathlib import Path
from typing import Any

import yaml

from ..tracking import Project, require_login
from .folder import SweepFolder
from .spec import Axis, Spec

LOWER_IS_BETTER = ("loss", "mae", "lpips", "residual")


def wandb_config(spec: Spec, name: str, out: Path, overrides: list[str]) -> dict[str, Any]:
    """`name` is the sweep as the user gave it. Agents look for it, and for `out`, from their own working folder."""
    # ${args} would hand lists and null over as Python prints them.
    command = ["${env}", "${interpreter}", "-m", "spilab", "sweep", name, f"--out={out}", *overrides, "--point"]
    return {
        "name": spec.name,
        "description": spec.description,
        "method": spec.method,
        "metric": {"name": spec.metric, "goal": "minimize" if spec.metric.endswith(LOWER_IS_BETTER) else "maximize"},
        "parameters": {key: _parameter(axis) for key, axis in spec.parameters.items()},
        "command": [*command, "${args_json}"],
    } | ({"run_cap": spec.run_cap} if spec.run_cap else {})


def _parameter(axis: Axis) -> dict[str, Any]:
    if axis.values is not None:
        return {"values": axis.values}
    return {"distribution": axis.distribution, "min": axis.low, "max": axis.high}


def register(spec: Spec, name: str, out: Path, overrides: list[str], dry_run: bool) -> str:
    """Checks the trials, creates the sweep, and says how to start its agents."""
    config = wandb_config(spec, name, out, overrides)
    if dry_run:
        return yaml.safe_dump(config, sort_keys=False)
    require_login("--wandb")
    import wandb

    from ..training import quieten
    from .plan import plan

    quieten()
    trials = sum(1 for _ in plan(spec, SweepFolder(out), overrides))
    place = Project(spec.name, spec.project, spec.entity).options()
    try:
        identity = wandb.sweep(config, **place)
    except wandb.Error as error:
        raise OSError(f"W&B refused the sweep: {error}") from error
    address = "/".join(filter(None, (place["entity"], place["project"], identity)))
    return f"{trials} trials. In this folder, on each GPU: CUDA_VISIBLE_DEVICES=0 wandb agent {address}"

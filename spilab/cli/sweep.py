"""spilab sweep."""

import argparse
import functools
import json
from pathlib import Path

from rich.console import Console

from ..recipes import shipped
from ..sweep.spec import Spec


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab sweep",
        description="Train and compare many models. Run it again to continue where it stopped.",
        epilog=f"Shipped sweeps: {', '.join(shipped(sweeps=True))}. "
        "Any --model.*, --data.* or --trainer.* option changes every trial; --trainer.devices=N gives each N devices.",
        allow_abbrev=False,
    )
    parser.add_argument("sweep", nargs="?", default="quickstart", help="a sweep file, or the name of a shipped sweep")
    parser.add_argument("--out", type=Path, help="the sweep's folder (default: runs/NAME)")
    parser.add_argument("--workers", type=int, help="trials at once (default: one a GPU, or else one a CPU core)")
    parser.add_argument("--only", action="append", default=[], metavar="AXIS=VALUE|...", help="run part of the sweep")
    parser.add_argument("--dry-run", action="store_true", help="list the trials and stop")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--slurm", nargs="*", metavar="OPTION=VALUE", help="run as a Slurm job array, with any of sbatch's options"
    )
    where.add_argument("--wandb", action="store_true", help="register as a W&B sweep, for agents to run")
    where.add_argument("--point", type=json.loads, metavar="JSON", help="run the one trial that a W&B agent chose")
    overrides, own = _split_overrides(args)
    options = parser.parse_args(own)
    if options.workers is not None and options.workers < 1:
        raise ValueError(f"--workers must be at least 1; got {options.workers}")
    spec = functools.reduce(Spec.only, options.only, Spec.load(options.sweep))
    out = options.out or Path("runs") / spec.name
    if options.wandb:
        from ..sweep.agents import register

        print(register(spec, options.sweep, out, overrides, options.dry_run))
        return 0
    if options.point is not None:
        spec = spec.at(options.point)
    if options.dry_run:
        for number, point in enumerate(spec.points(), start=1):
            print(number, ", ".join(f"{axis}={value}" for axis, value in point.items()))
        return 0

    from ..sweep.run import OneMachine, Runner, SweepRun

    runner: Runner = OneMachine(options.workers)
    if options.slurm is not None:
        from ..sweep.slurm import Slurm

        runner = Slurm(options.slurm, options.workers)
    sweep = SweepRun(spec, out, overrides, runner, Console(highlight=False))
    return sweep.run() if options.point is None else sweep.run_as_agent()


def _split_overrides(args: list[str]) -> tuple[list[str], list[str]]:
    overrides, own = [], []
    remaining = iter(args)
    for arg in remaining:
        if arg.split("=")[0].split(".")[0] in ("--model", "--data", "--trainer", "--seed_everything", "--start_from"):
            overrides.append(arg if "=" in arg else f"{arg}={next(remaining, '')}")
        else:
            own.append(arg)
    return overrides, own

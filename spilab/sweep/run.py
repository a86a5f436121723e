"""A whole sweep on one machine."""

import shlex
import sys
from contextlib import closing
from pathlib import Path

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..tracking import choose_mode
from . import pool
from .folder import SweepFolder
from .spec import Spec


def run_sweep(spec: Spec, out: Path, overrides: list[str], workers: int | None, console: Console) -> int:
    """Runs what is unfinished and writes the report. Returns 1 if a trial failed."""
    folder = SweepFolder(out.absolute())
    folder.check_writable()
    # For a class_path into the user's own files.
    sys.path.extend(path for path in (str(Path.cwd()), str(spec.path.parent.absolute())) if path not in sys.path)
    pool.context()  # its server imports the libraries while this process does

    from ..training import quieten
    from .plan import axes, plan
    from .report import publish
    from .trial import Job, run_trial

    quieten()
    with console.status("Checking every trial"):
        trials = list({trial.folder: trial for trial in plan(spec, folder, overrides)}.values())
    jobs = [Job(t, folder.path, spec.name, spec.project, spec.entity, spec.metric.startswith("test/")) for t in trials]
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.path / ".lock").acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another sweep is running in {out}: wait for it, or choose another --out") from None

    with lock:
        listing = [
            {
                "folder": t.folder,
                "label": t.label,
                "evaluations": [{"id": e.id, "columns": e.columns} for e in t.evaluations],
            }
            for t in trials
        ]
        folder.write_manifest(
            name=spec.name, description=spec.description, metric=spec.metric, axes=axes(spec), trials=listing
        )
        folder.write_results()
        pending = [job for job in jobs if job.pending()]
        # Sized by the whole sweep, so that a resumed trial has the threads, and so the results, of an unbroken one.
        slots = pool.slots(len(jobs), workers)
        mode = choose_mode() if pending else None
        _say(console, f"{spec.name}: {len(pending)} of {len(jobs)} trials to run, {len(slots)} at a time, in {out}")
        failures = 0
        columns = TextColumn("Trials"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        finished = pool.run_all(run_trial, pending, lambda job: job.folder / "log.txt", slots)
        with Progress(*columns, console=console, transient=True) as progress, closing(finished):  # type: ignore[type-var]
            bar = progress.add_task("", total=len(jobs), completed=len(jobs) - len(pending))
            for number, (job, exit_code) in enumerate(finished, start=len(jobs) - len(pending) + 1):
                rows = [result.row for result in folder.write_results() if result.row["trial"] == job.trial.folder]
                if exit_code or job.pending():
                    failures += 1
                    log = out / job.trial.folder / "log.txt"
                    outcome = f"FAILED: {_last_line(log, exit_code)} (see {log})"
                else:
                    outcome = f"{spec.metric} " + " ".join(f"{row[spec.metric]:.4f}" for row in rows)
                _say(console, f"[{number}/{len(jobs)}] {job.trial.label}: {outcome}")
                progress.advance(bar)
        publish(SweepFolder(out), console)
    if mode == "offline":
        runs = f"{shlex.quote(str(out / 'wandb'))}/offline-run-*"
        _say(console, f"W&B runs are offline. To upload them: wandb login && wandb sync {runs}")
    if failures:
        _say(console, f"{failures} of {len(jobs)} trials failed. The same command tries them again.")
    return int(failures > 0)


def _say(console: Console, text: str) -> None:
    console.print(text, markup=False, emoji=False, soft_wrap=True)


def _last_line(log: Path, exit_code: int) -> str:
    if exit_code < 0:
        return f"ended by signal {-exit_code}" + (", perhaps out of memory" if exit_code == -9 else "")
    lines = log.read_text("utf-8", errors="replace").strip().splitlines() if log.is_file() else []
    return lines[-1][:300] if lines else f"exit status {exit_code}"

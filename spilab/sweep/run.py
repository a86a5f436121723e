"""A whole sweep: check it, run what is unfinished, and publish the results."""

import math
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..tracking import Project, choose_mode
from . import pool
from .folder import SweepFolder
from .spec import Spec

if TYPE_CHECKING:
    from .job import Job

BOOKKEEPING_SHARE = 0.02  # of the time, at most, goes to rewriting results.csv


class Runner(Protocol):
    def prepare(self) -> None:
        """Called before the slow imports."""

    def describe(self, jobs: Sequence["Job"]) -> str:
        """Where all the sweep's jobs would run. It refuses what cannot."""

    def run(self, jobs: Sequence["Job"]) -> Iterator[tuple["Job", int]]:
        """Yields each job with its exit code as it ends. Closing it ends the rest."""


@dataclass
class OneMachine:
    workers: int | None

    def prepare(self) -> None:
        pool.context()  # its server imports the libraries while this process does

    def describe(self, jobs: Sequence["Job"]) -> str:
        # Sized by the whole sweep, so that a resumed trial has the threads, and so the results, of an unbroken one.
        self._slots = pool.slots(len(jobs), self.workers, max(job.devices for job in jobs))
        return f"{len(self._slots)} at a time"

    def run(self, jobs: Sequence["Job"]) -> Iterator[tuple["Job", int]]:
        return pool.run_all(jobs, self._slots)


class SweepRun:
    """Builds and checks every trial. Nothing is written until it is run."""

    def __init__(self, spec: Spec, out: Path, overrides: list[str], runner: Runner, console: Console) -> None:
        self.spec, self.out, self.runner, self.console = spec, out, runner, console
        self.folder = SweepFolder(out.absolute())
        self.folder.check_writable()
        runner.prepare()

        from ..training import quieten
        from .job import Job
        from .plan import axes, plan

        quieten()
        with console.status("Checking every trial"):
            trials = {trial.folder: trial for trial in plan(spec, self.folder, overrides)}.values()
        project = Project(spec.name, spec.project, spec.entity)
        self.jobs = [Job(trial, self.folder.path, project, spec.metric.startswith("test/")) for trial in trials]
        self.where = runner.describe(self.jobs)
        self.manifest = {key: getattr(spec, key) for key in ("name", "description", "metric", "project", "entity")}
        self.manifest["axes"] = axes(spec)

    def run(self) -> int:
        """Returns 1 if a trial failed."""
        from .report import publish
        from .summary_run import log_summary

        try:
            lock = self._lock().acquire(timeout=0)
        except Timeout:
            raise ValueError(f"another sweep is running in {self.out}: wait for it, or choose another --out") from None
        with lock:
            self.folder.write_manifest(self.manifest, [job.trial.listing() for job in self.jobs])
            self.folder.write_results()
            pending = [job for job in self.jobs if job.pending()]
            if pending:
                self.folder.summary_due.touch()
            mode = choose_mode() if self.folder.summary_due.exists() else None
            self._say(
                f"{self.spec.name}: {len(pending)} of {len(self.jobs)} trials to run, {self.where}, in {self.out}"
            )
            failures = self._follow(pending, write_results=True)
            publish(SweepFolder(self.out), self.console)
            log_summary(self.folder)
        if mode == "offline":
            runs = f"{shlex.quote(str(self.out / 'wandb'))}/offline-run-*"
            self._say(f"W&B runs are offline. To upload them: wandb login && wandb sync {runs}")
        if failures:
            self._say(f"{failures} of {len(self.jobs)} trials failed. The same command tries them again.")
        return int(failures > 0)

    def run_as_agent(self) -> int:
        """Adds one trial to a folder that other agents share. Even a finished one is logged, for the agent's run."""
        from .report import publish

        with self._lock():
            self.folder.write_manifest(self.manifest, [job.trial.listing() for job in self.jobs], add=True)
        choose_mode()
        failures = self._follow(self.jobs, write_results=False)
        with self._lock():
            self.folder.summary_due.touch()
            publish(SweepFolder(self.out), self.console)
        return int(failures > 0)

    def _lock(self) -> FileLock:
        self.folder.path.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder.path / ".lock")

    def _follow(self, jobs: Sequence["Job"], write_results: bool) -> int:
        failures, total, next_write = 0, len(self.jobs), 0.0
        columns = TextColumn("Trials"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        finished = self.runner.run(jobs)
        with Progress(*columns, console=self.console, transient=True) as progress, closing(finished):  # type: ignore[type-var]
            bar = progress.add_task("", total=total, completed=total - len(jobs))
            for number, (job, exit_code) in enumerate(finished, start=total - len(jobs) + 1):
                if exit_code == pool.DISK_FULL:
                    raise OSError(f"the disk that holds {self.out} is full. Make room; the same command continues")
                if write_results and (start := time.monotonic()) >= next_write:
                    self.folder.write_results()
                    next_write = start + (time.monotonic() - start) / BOOKKEEPING_SHARE
                failed = bool(exit_code or job.pending())
                failures += failed
                outcome = self._failure(job, exit_code) if failed else self._scores(job)
                self._say(f"[{number}/{total}] {job.trial.label}: {outcome}")
                progress.advance(bar)
        return failures

    def _scores(self, job: "Job") -> str:
        values = (result.row.get(self.spec.metric, math.nan) for result in self.folder.results([job.trial.listing()]))
        return f"{self.spec.metric} " + " ".join(f"{value:.4f}" for value in values)

    def _failure(self, job: "Job", exit_code: int) -> str:
        lines = job.log.read_text("utf-8", errors="replace").strip().splitlines() if job.log.is_file() else []
        cause = lines[-1][:300] if lines else f"exit status {exit_code}"
        if exit_code < 0:
            cause = f"ended by signal {-exit_code}" + (", perhaps out of memory" if exit_code == -9 else "")
            job.folder.mkdir(exist_ok=True)
            with job.log.open("a") as log:
                print(cause, file=log)
        return f"FAILED: {cause} (see {self.out / job.trial.folder / job.log.name})"

    def _say(self, text: str) -> None:
        self.console.print(text, markup=False, emoji=False, soft_wrap=True)

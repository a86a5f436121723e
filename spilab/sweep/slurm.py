"""Trials as Slurm job arrays, through submitit."""

import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import pool
from .folder import fingerprint

if TYPE_CHECKING:
    from .job import Job

DEFAULT_MINUTES = 240  # submitit's own default is 5
CPUS_A_GPU = 4
MOST_REQUEUES = 100
LONGEST_ARRAY = 1000  # Slurm's default limit
LONGEST_POLL_S = 30
OURS = ("array", "job-name", "output", "error", "signal", "nodes", "ntasks", "ntasks-per-node", "open-mode")


@dataclass(frozen=True)
class Requeued:
    """What a cluster job runs. Near its time limit submitit puts it back in the queue, and the trial resumes."""

    job: "Job"
    import_path: list[str]

    def __call__(self) -> int:
        sys.path.extend(path for path in self.import_path if path not in sys.path)
        # Slurm warns every process of the job, and only this one should act on it.
        handler = signal.signal(signal.SIGUSR2, signal.SIG_IGN)
        pool.context()
        signal.signal(signal.SIGUSR2, handler)
        ((_, exit_code),) = pool.run_all([self.job], pool.slots(1, 1, self.job.devices))
        return exit_code

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


class Slurm:
    """Runs jobs with `options`, which are sbatch's as NAME=VALUE, at most `workers` of each array at once."""

    def __init__(self, options: Sequence[str], workers: int | None) -> None:
        self.options: dict[str, Any] = {}
        for option in options:
            if not (match := re.fullmatch(r"([a-z][a-z_-]*)(?:=(.+))?", option)):
                raise ValueError(f"--slurm takes sbatch's options as NAME=VALUE, such as partition=gpu; got {option!r}")
            self.options[match[1].replace("_", "-")] = match[2] or True
        if taken := set(OURS) & self.options.keys():
            raise ValueError(f"--slurm cannot set {min(taken)}: the sweep sets it")
        minutes = str(self.options.pop("time", DEFAULT_MINUTES))
        if not minutes.isdecimal() or int(minutes) < 3:
            raise ValueError(f"--slurm takes time in whole minutes, at least 3; got {minutes}")
        self.minutes, self.workers = int(minutes), workers

    def prepare(self) -> None:
        if not shutil.which("sbatch"):
            raise ValueError("--slurm needs sbatch: run it on the cluster's login node")

    def describe(self, jobs: Sequence["Job"]) -> str:
        partition = [f"--partition={self.options['partition']}"] if "partition" in self.options else []
        resources = _slurm("sinfo", "--noheader", "--format=%P %G", *partition).splitlines()
        self.has_gpus = any(re.search(r" .*gpu" if partition else r"\* .*gpu", line) for line in resources)
        return f"on Slurm {'with' if self.has_gpus else 'without'} GPUs"

    def run(self, jobs: Sequence["Job"]) -> Iterator[tuple["Job", int]]:
        if not jobs:
            return
        name = f"spilab-{fingerprint(str(jobs[0].sweep_folder))}"
        _slurm("scancel", "--me", f"--name={name}")  # what a killed command left behind
        try:
            waiting, pause = dict(self._submit(jobs, name)), 0.5
            while waiting:
                time.sleep(pause := min(LONGEST_POLL_S, 1.1 * pause))
                try:  # submitit would ask sacct, which needs an accounting database
                    queued = set(
                        _slurm("squeue", "--me", "--noheader", "--array", "--format=%i", f"--name={name}").split()
                    )
                except OSError:  # a busy controller
                    continue
                for submitted in [submitted for submitted in waiting if submitted.job_id not in queued]:
                    job = waiting.pop(submitted)
                    yield job, _exit_code(submitted, job)
        finally:
            _slurm("scancel", "--me", f"--name={name}")

    def _submit(self, jobs: Sequence["Job"], name: str) -> Iterator[tuple[Any, "Job"]]:
        from submitit import SlurmExecutor
        from submitit.core.utils import FailedJobError, FailedSubmissionError

        for devices in sorted({job.devices for job in jobs}):
            resources: dict[str, Any] = {"cpus-per-task": devices * (CPUS_A_GPU if self.has_gpus else 1)}
            if self.has_gpus and not any(option.startswith(("gres", "gpus")) for option in self.options):
                resources["gres"] = f"gpu:{devices}"
            alike = [job for job in jobs if job.devices == devices]
            executor = SlurmExecutor(alike[0].sweep_folder / "slurm", max_num_timeout=MOST_REQUEUES)
            executor.update_parameters(
                job_name=name,
                time=self.minutes,
                ntasks_per_node=1,
                stderr_to_stdout=True,
                array_parallelism=self.workers or LONGEST_ARRAY,
                additional_parameters={"requeue": True} | resources | self.options,
                # From Slurm 22.05, srun does not inherit the job's CPUs for a task.
                srun_args=[f"--cpus-per-task={(resources | self.options)['cpus-per-task']}"],
            )
            for start in range(0, len(alike), LONGEST_ARRAY):
                part = alike[start : start + LONGEST_ARRAY]
                try:
                    submitted = executor.submit_array([Requeued(job, sys.path) for job in part])
                except (FailedJobError, FailedSubmissionError) as error:
                    raise OSError(f"Slurm refused the jobs: {error}") from error
                yield from zip(submitted, part, strict=True)


def _exit_code(submitted: Any, job: "Job") -> int:
    from submitit.core.utils import pickle_load

    if submitted.paths.result_pickle.exists():
        outcome, value = pickle_load(submitted.paths.result_pickle)
        if outcome == "success":
            return value
    if not job.pending():
        return 0
    job.folder.mkdir(exist_ok=True)
    with job.log.open("a") as log:
        print(f"Slurm job {submitted.job_id} ended early, as {submitted.paths.stdout} tells", file=log)
    return 1


def _slurm(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{command[0]} failed: {done.stderr}")
    return done.stdout

"""Runs each job in a process of its own, so that a crash ends only that job."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, TypeVar

Job = TypeVar("Job")
PRELOAD = ["spilab.sweep.trial", "torch._dynamo"]  # the optimisers import the second on first use


@dataclass(frozen=True)
class Slot:
    """The share of the machine that one job gets."""

    threads: int
    gpu: str | None


def context() -> Any:
    """Where the system can fork, a server imports the libraries once for all jobs."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(PRELOAD)
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def slots(jobs: int, workers: int | None) -> list[Slot]:
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    gpus = visible.split(",")[:count] if visible else [str(index) for index in range(count)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = max(1, min(jobs, workers or len(gpus) or cores))
    return [Slot(max(1, cores // workers), gpus[index % len(gpus)] if gpus else None) for index in range(workers)]


def run_all(
    work: Callable[[Job], None], jobs: Sequence[Job], log: Callable[[Job], Path], free: list[Slot]
) -> Iterator[tuple[Job, int]]:
    """Yields each job with its exit code as it ends."""
    waiting, free = list(reversed(jobs)), list(free)
    running: dict[Any, tuple[Any, Job, Slot]] = {}
    try:
        while waiting or running:
            while waiting and free:
                job, slot = waiting.pop(), free.pop()
                process = context().Process(target=_work, args=(work, job, log(job), slot, dict(os.environ)))
                process.start()
                running[process.sentinel] = process, job, slot
            for sentinel in wait(list(running)):
                process, job, slot = running.pop(sentinel)
                process.join()
                free.append(slot)
                yield job, process.exitcode
    finally:
        for process, _, _ in running.values():
            process.kill()
            process.join()


def _work(work: Callable[[Job], None], job: Job, log: Path, slot: Slot, environment: dict[str, str]) -> None:
    import torch

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the sweep ends its jobs itself
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment | ({} if slot.gpu is None else {"CUDA_VISIBLE_DEVICES": slot.gpu}))
    torch.set_num_threads(slot.threads)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    sys.stdout, sys.stderr = (os.fdopen(stream, "w", 1, "utf-8", closefd=False) for stream in (1, 2))
    work(job)


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)

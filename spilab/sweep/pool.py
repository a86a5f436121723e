"""Runs each job in a process of its own, so that a crash ends only that job."""

import errno
import multiprocessing
import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Protocol, TypeVar

PRELOAD = ["spilab.sweep.trial", "torch._dynamo", "pandas"]  # optimisers and W&B import these on first use
DISK_FULL = errno.ENOSPC  # as an exit code, since the log cannot be written then


@dataclass(frozen=True)
class Slot:
    """The share of the machine that one job gets."""

    threads: int
    gpus: tuple[str, ...]


class Work(Protocol):
    """A job. It runs once for each of its devices, with the environment of a DDP rank."""

    @property
    def devices(self) -> int: ...
    @property
    def log(self) -> Path: ...
    def __call__(self) -> None: ...


Job = TypeVar("Job", bound=Work)


def context() -> Any:
    """Where the system can fork, a server imports the libraries once for all jobs."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(PRELOAD)
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def slots(jobs: int, workers: int | None, devices: int = 1) -> list[Slot]:
    """`workers` shares of `devices` GPUs or processes each. By default there are as many as fill the machine once."""
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    gpus = visible.split(",")[:count] if visible else [str(index) for index in range(count)]
    if 0 < count < devices:
        raise ValueError(f"trainer.devices is {devices}, but the number of visible GPUs is {count}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    groups = [tuple(gpus[start : start + devices]) for start in range(0, count - devices + 1, devices)] or [()]
    workers = max(1, min(jobs, workers or (count or cores) // devices))
    return [Slot(max(1, cores // workers), groups[index % len(groups)]) for index in range(workers)]


def run_all(jobs: Sequence[Job], free: list[Slot]) -> Iterator[tuple[Job, int]]:
    """Yields each job with its exit code as it ends."""
    waiting, free = list(reversed(jobs)), list(free)
    running: list[tuple[list[Any], Job, Slot]] = []
    try:
        while waiting or running:
            while waiting and free:
                running.append(([], waiting.pop(), free.pop()))
                _start(*running[-1])
            codes = [[rank.exitcode for rank in ranks] for ranks, _, _ in running]
            ended = [place for place, own in enumerate(codes) if any(own) or None not in own]
            if not ended:
                pairs = (zip(ranks, own, strict=True) for (ranks, _, _), own in zip(running, codes, strict=True))
                wait([rank.sentinel for pair in pairs for rank, code in pair if code is None])
                continue
            ranks, job, slot = running.pop(ended[0])
            _end(ranks)  # the others would wait for a failed rank for ever
            free.append(slot)
            yield job, next(filter(None, codes[ended[0]]), 0)
    finally:
        for ranks, _, _ in running:
            _end(ranks)


def _start(ranks: list[Any], job: Work, slot: Slot) -> None:
    environment = dict(os.environ) | ({"CUDA_VISIBLE_DEVICES": ",".join(slot.gpus)} if slot.gpus else {})
    if job.devices > 1:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            environment |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    for rank in range(job.devices):
        own = environment | {"LOCAL_RANK": str(rank), "NODE_RANK": "0"}
        process = context().Process(target=_work, args=(job, max(1, slot.threads // job.devices), own))
        process.start()
        ranks.append(process)


def _end(ranks: list[Any]) -> None:
    for rank in ranks:
        if rank.is_alive():
            rank.kill()
        rank.join()


def _work(job: Work, threads: int, environment: dict[str, str]) -> None:
    import torch

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the sweep ends its jobs itself
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    os.environ.clear()
    os.environ.update(environment)
    torch.set_num_threads(threads)
    try:
        job.log.parent.mkdir(parents=True, exist_ok=True)
        with job.log.open("ab") as file:
            for stream in (1, 2):
                os.dup2(file.fileno(), stream)
        sys.stdout, sys.stderr = (os.fdopen(stream, "w", 1, "utf-8", closefd=False) for stream in (1, 2))
        job()
    except Exception as error:
        with suppress(OSError):
            traceback.print_exc()
        os._exit(DISK_FULL if _is_disk_full(error) else 1)


def _is_disk_full(error: BaseException | None) -> bool:
    if error is None:
        return False
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or _is_disk_full(error.__context__)


def _exit_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)

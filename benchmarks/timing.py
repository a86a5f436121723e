"""Timing and tables."""

import statistics
import time
from collections.abc import Callable


def milliseconds(*works: Callable[[], object], budget_s: float = 0.25, rounds: int = 3) -> list[float]:
    """The median time of each work. They take turns, so that a slow moment of the machine falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            end = time.perf_counter() + budget_s / rounds
            if not taken or taken[0] < 50:
                work()
            while True:
                start = time.perf_counter()
                work()
                taken.append(1e3 * (time.perf_counter() - start))
                if start > end or taken[-1] > 1e3 * budget_s:
                    break
    return [statistics.median(taken) for taken in times]


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(_text, cells)) + " |", flush=True)


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
    return str(cell)

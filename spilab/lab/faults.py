"""What can be wrong with a capture."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Fault:
    """`readings` are the places in the file that it concerns."""

    kind: Literal["count", "slip", "lag", "polarity", "misfit", "dropout", "clipping", "drift", "order"]
    message: str
    outcome: Literal["mended", "noted", "fatal"]
    readings: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


def runs(flags: np.ndarray) -> list[range]:
    """The stretches in which `flags` is true."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return [range(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def spans(flags: np.ndarray, first: int = 0, most: int = 4) -> str:
    """Such as "readings 4-9, 20"."""
    found = [f"{first + r[0]}-{first + r[-1]}" if len(r) > 1 else str(first + r[0]) for r in runs(flags)]
    others = f" and {len(found) - most} more places" if found[most:] else ""
    return f"reading{'s' * (int(flags.sum()) > 1)} {', '.join(found[:most])}{others}"


def spread(values: np.ndarray) -> float:
    """The standard deviation of the well-behaved among the values."""
    values = values[np.isfinite(values)]
    return 1.4826 * float(np.median(np.abs(values - np.median(values)))) if len(values) else 0.0

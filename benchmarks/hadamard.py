"""Hadamard measurement and its adjoint, beside deepinv and spyrit."""

import subprocess
import sys
from collections.abc import Callable

import torch
from deepinv.physics import SinglePixelCamera
from spyrit.core.meas import HadamSplit2d

from spilab.physics import Hadamard
from spilab.physics.patterns.orders import natural_index

from .timing import heading, milliseconds, row

CASES = [
    *((size, 64, rate) for size in (32, 64, 128, 256, 512) for rate in (0.01, 0.1, 1.0)),
    *((size, batch, 0.05) for size, batch in ((32, 1), (32, 1024), (128, 1), (512, 1))),
]
MEMORY = """
import resource, torch
from spilab.physics import Hadamard
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
patterns = Hadamard(1024, 0.1)
patterns.adjoint(patterns(torch.rand(1, 1, 1024, 1024)))
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""


def peers(ours: Hadamard, x: torch.Tensor) -> dict[str, Callable[[], torch.Tensor]]:
    """Each peer's A'A x on the same patterns, checked against ours."""
    size, expected = ours.size[0], ours.adjoint(ours(x)) / ours.pixels
    # Each library breaks ties in the order its own way, so both are given our selection.
    deepinv = SinglePixelCamera(ours.count, (1, size, size), ordering="xy")
    natural = natural_index(size)
    deepinv.mask.zero_()[..., natural[ours.indices // size], natural[ours.indices % size]] = 1
    works = {"deepinv": lambda: deepinv.A_adjoint(deepinv.A(x))}
    torch.testing.assert_close(works["deepinv"](), expected, atol=1e-3, rtol=0)
    if size <= 256:  # it reserves an N x N matrix: 275 GB at 512 px
        priority = torch.zeros(ours.pixels).index_put((ours.indices,), torch.arange(ours.count, 0.0, -1))
        spyrit = HadamSplit2d(size, ours.count, priority.view(size, size))
        works["spyrit"] = lambda: spyrit.adjoint_H(spyrit.measure_H(x), unvectorize=True)
        torch.testing.assert_close(works["spyrit"]() / ours.pixels, expected, atol=1e-3, rtol=0)
    return works


def run() -> None:
    heading("Hadamard forward and adjoint (ms)", "px", "batch", "rate", "spilab", "deepinv", "spyrit", "speed-up")
    for size, batch, rate in CASES:
        ours, x = Hadamard(size, rate), torch.rand(batch, 1, size, size)
        own, *others = milliseconds(lambda ours=ours, x=x: ours.adjoint(ours(x)), *peers(ours, x).values())
        row(size, batch, f"{rate:.0%}", own, *(*others, "-")[:2], min(others) / own)
    if sys.platform == "linux":
        # Through a shell that forks, or the child would inherit this process's peak.
        megabytes = subprocess.check_output(["sh", "-c", '"$0" -c "$1"; true', sys.executable, MEMORY])
        print(f"\n1024 px at 10%: {float(megabytes):.0f} MB above the imports")

"""Total-variation reconstruction to equal PSNR, beside deepinv's solvers on the same problem."""

import math
import time
from collections.abc import Callable
from functools import partial

import deepinv
import torch
from matplotlib import cbook

from spilab.images import open_image, to_array
from spilab.physics import Hadamard
from spilab.physics.patterns.orders import natural_index
from spilab.reconstruct import total_variation

from .timing import heading, milliseconds, row

WEIGHT, NOISE, MARGIN_DB = 0.005, 0.005, 0.05
ITERATIONS = (2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 450, 640)
Solver = Callable[[int], torch.Tensor]


def deepinv_solvers(patterns: Hadamard, y: torch.Tensor) -> dict[str, Solver]:
    size = patterns.size[0]
    physics = deepinv.physics.SinglePixelCamera(patterns.count, (1, size, size), ordering="xy")
    rows, columns = natural_index(size)[patterns.indices // size], natural_index(size)[patterns.indices % size]
    physics.mask.zero_()[..., rows, columns] = 1
    measured = torch.zeros(len(y), 1, size, size)
    measured[..., rows, columns] = y / size

    def solve(algorithm: str, step: float, inner: int, tau: float, iterations: int) -> torch.Tensor:
        settings = {"stepsize": step, "lambda": WEIGHT, "a": 3}
        prior, fidelity = deepinv.optim.TVPrior(n_it_max=inner), deepinv.optim.L2()
        prior.TVModel.tau = tau
        model = deepinv.optim.optim_builder(algorithm, iterations, settings, fidelity, prior, early_stop=False)
        return model(measured, physics)

    choices = [("FISTA", 1.0), ("ADMM", 10.0), ("ADMM", 30.0), ("ADMM", 100.0)]
    # tau is the step of its TV denoiser, 0.01 by default.
    return {
        f"{name}, step {step:g}, {inner} inner, tau {tau:g}": partial(solve, name, step, inner, tau)
        for tau in (0.3, 0.1, 0.01)
        for name, step in reversed(choices)
        for inner in (1, 3, 10)
    }


def psnr(estimate: torch.Tensor, x: torch.Tensor) -> float:
    return float(-10 * (estimate - x).square().mean().log10())


def time_to(target: float, solve: Solver, x: torch.Tensor, give_up_ms: float) -> float:
    for iterations in ITERATIONS:
        start = time.perf_counter()
        if psnr(solve(iterations), x) >= target:
            return milliseconds(partial(solve, iterations), budget_s=0.1)[0]
        if 1e3 * (time.perf_counter() - start) > give_up_ms:
            break
    return math.inf


def run() -> None:
    heading(
        f"TV to within {MARGIN_DB} dB of convergence (ms)",
        "px",
        "rate",
        "PSNR",
        "spilab",
        "deepinv",
        "its best setting",
        "speed-up",
    )
    image = open_image(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False), 1)
    for size, rate in ((64, 0.25), (128, 0.1), (256, 0.03)):
        x, patterns = torch.from_numpy(to_array(image, (size, size)))[None] / 255, Hadamard(size, rate)
        y = patterns(x) + NOISE * size * torch.randn(1, 1, patterns.count)
        ours = partial(total_variation, patterns, y, None, WEIGHT)
        target = psnr(ours(1000), x) - MARGIN_DB
        own, best, setting = time_to(target, ours, x, 1000), math.inf, "none reached it"
        for name, solve in deepinv_solvers(patterns, y).items():
            if (taken := time_to(target, solve, x, min(best, 30 * own))) < best:
                best, setting = taken, name
        row(size, f"{rate:.0%}", target, own, best, setting, best / own)

"""Total-variation reconstruction to equal PSNR, beside deepinv's solvers on the same problem."""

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
ITERATIONS = (5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320, 450, 640)
Solver = Callable[[int], torch.Tensor]


def deepinv_solvers(patterns: Hadamard, y: torch.Tensor) -> dict[str, Solver]:
    size = patterns.size[0]
    physics = deepinv.physics.SinglePixelCamera(patterns.count, (1, size, size), ordering="xy")
    rows, columns = natural_index(size)[patterns.indices // size], natural_index(size)[patterns.indices % size]
    physics.mask.zero_()[..., rows, columns] = 1
    measured = torch.zeros(len(y), 1, size, size)
    measured[..., rows, columns] = y / size

    def solve(algorithm: str, step: float, inner: int, iterations: int) -> torch.Tensor:
        settings = {"stepsize": step, "lambda": WEIGHT, "a": 3}
        prior, fidelity = deepinv.optim.TVPrior(n_it_max=inner), deepinv.optim.L2()
        model = deepinv.optim.optim_builder(algorithm, iterations, settings, fidelity, prior, early_stop=False)
        return model(measured, physics)

    choices = [("FISTA", 1.0), ("PGD", 1.9), ("ADMM", 3.0), ("ADMM", 10.0), ("ADMM", 30.0)]
    return {
        f"{name}, step {step:g}, {inner} inner": partial(solve, name, step, inner)
        for name, step in choices
        for inner in (1, 3, 10)
    }


def psnr(estimate: torch.Tensor, x: torch.Tensor) -> float:
    return float(-10 * (estimate - x).square().mean().log10())


def time_to(target: float, solve: Solver, x: torch.Tensor, most: int) -> tuple[float, int]:
    for iterations in (n for n in ITERATIONS if n <= most):
        if psnr(solve(iterations), x) >= target:
            return milliseconds(partial(solve, iterations), budget_s=0.1)[0], iterations
    return float("inf"), 0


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
        own, _ = time_to(target, ours, x, ITERATIONS[-1])
        best, setting, most = float("inf"), "none reached it", 160
        for name, solve in reversed(deepinv_solvers(patterns, y).items()):
            time, iterations = time_to(target, solve, x, most)
            if time < best:
                best, setting, most = time, name, 3 * iterations
        row(size, f"{rate:.0%}", target, own, best, setting, best / own)

"""From volts to the unit that a model was trained in."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..physics import Measurement
from ..reconstruct import cgi

BRIGHTEST = 0.9  # of a super-resolution input, after a little smoothing


def gain_evidence(task: Any, measurement: Measurement, background: Measurement) -> Tensor:
    """(batch, 4) terms whose sum over captures gives `likeliest_gain`.

    A front end standardises its input over the training set, so its output is g a - m for a gain g, and should look
    like unit noise. `background` is what the training light gave without a scene.
    """
    size = measurement.size(task.patterns)
    unit = measurement.scaled(1 / size)
    origin = task.front_end(unit.scaled(0).plus(background), task.patterns).flatten(1)
    slope = task.front_end(unit.plus(background), task.patterns).flatten(1) - origin
    varies = (slope != 0).float()
    terms = [slope.square().sum(1), -(slope * origin).sum(1), (origin.square() * varies).sum(1), varies.sum(1)]
    size = size.flatten().double()
    return torch.stack([terms[0] * size * size, terms[1] * size, terms[2].double(), terms[3].double()], 1)


def likeliest_gain(evidence: Tensor) -> Tensor:
    """It is negative only if the readings clearly oppose the training set's mean."""
    power, agreement, expected, values = evidence.unbind(-1)
    root, divisor = (agreement.square() + 4 * power * values).sqrt(), (2 * power).clamp(min=1e-60)
    size = (agreement.abs() + root) / divisor
    inverted = (size * agreement < -expected / 2) & (expected > values / 20)
    return torch.where(inverted, -size, (agreement + root) / divisor).float()


def exposure_gain(task: Any, measurement: Measurement) -> Tensor:
    """(batch, 1, 1): brings each ghost image's brightest part near white."""
    size = measurement.size(task.patterns)
    image = F.avg_pool2d(cgi(task.patterns, measurement.coefficients / size), min(3, *task.patterns.size), 1)
    return BRIGHTEST / (size * image.amax((1, 2, 3)).clamp(min=1e-3)[:, None, None])

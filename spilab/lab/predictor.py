"""A trained task behind a real detector."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from ..physics import Measurement
from ..physics.randomness import bounds
from ..physics.schemes import SCHEMES
from .gain import exposure_gain, gain_evidence, likeliest_gain
from .manifest import same_start
from .sequence import PAIRED, Sequence


def default_sequence(task: Any, shown: int | None = None, references: bool | None = None) -> Sequence:
    """What `spilab export patterns` shows for a task. Unpaired readings need references for their offset."""
    if task.scheme is None:
        raise ValueError("the model has not been trained")
    if references is None:
        references = task.scheme in ("direct", "raw") and not task.trained_camera.get("random_start")
    shown = _trained_counts(task)[1] if shown is None else shown
    return trained_sequence(task, Sequence(task.patterns, task.scheme, references, shown))


def _trained_counts(task: Any) -> tuple[int, int]:
    """The fewest and the most patterns that the task saw in training."""
    if not (rate := task.trained_camera.get("sampling_rate")):
        return task.patterns.count, task.patterns.count
    least, most = (max(1, round(end * task.patterns.pixels * task.scale**2)) for end in bounds(rate))
    return least, most


def trained_sequence(task: Any, shown: Sequence) -> Sequence:
    """The sequence that was shown, in terms of the task's own patterns. It refuses any that the task cannot read."""
    if not same_start(shown.patterns, task.patterns, shown.count):
        raise ValueError(
            f"the patterns shown ({_name(shown.patterns)}) are not the checkpoint's ({_name(task.patterns)}): "
            "export them from this checkpoint"
        )
    if shown.scheme != task.scheme and not (shown.paired and task.scheme in PAIRED):
        raise ValueError(f"the model was trained for the {task.scheme} scheme, but the sequence is {shown.scheme}")
    least, most = _trained_counts(task)
    if not least <= shown.count <= most:
        trained = f"{least} to {most}" if least < most else least
        raise ValueError(
            f"the model was trained on {trained} patterns, but the sequence has {shown.count}: give --count"
        )
    return Sequence(task.patterns, shown.scheme, shown.references, shown.count)


def _name(patterns: Any) -> str:
    order = patterns.arguments.get("order")
    return f"{patterns.count} {type(patterns).__name__} at {patterns.size[0]}x{patterns.size[1]}" + (
        f", {order}" if isinstance(order, str) else ""
    )


class Predictor(nn.Module):
    """From readings (captures, frames) in any unit to class probabilities or images.

    Args:
        task: A trained task.
        sequence: What was shown. None is what `spilab export patterns` shows by default.
        gain: Training units for one unit of the readings. None estimates it, from all captures of a call together.
        dark: The reading without light. None takes it from the sequence's dark frame.
    """

    def __init__(
        self, task: Any, sequence: Sequence | None = None, gain: float | None = None, dark: float | None = None
    ) -> None:
        super().__init__()
        if gain is not None and not 0 < abs(gain) < math.inf:
            raise ValueError(f"the gain must be finite and not 0; got {gain}")
        self.task, self.gain, self.dark = task.eval(), gain, dark
        self.sequence = default_sequence(task) if sequence is None else trained_sequence(task, sequence)
        if not (self.sequence.paired or self.sequence.references or dark is not None):
            raise ValueError(
                f"the {task.scheme} scheme needs the detector's offset: export with --references, or give --dark"
            )
        ambient = sum(bounds((task.trained_camera.get("illumination") or {}).get("ambient", 0))) / 2
        scheme = SCHEMES[task.scheme]
        steady = torch.full((1, 1, scheme.count(task.patterns)), float(ambient))
        coefficients, flux = scheme.demodulate(task.patterns, steady)
        self._always_shown = _trained_counts(task)[0]
        self.background = Measurement(coefficients, steady, flux)

    def evidence(self, measurement: Measurement) -> Tensor:
        """What a measurement in the readings' unit says about the gain; sums over captures say more."""
        measurement = self.task.prepared(measurement)
        if self._always_shown < self.task.patterns.count:  # the others' training statistics include zeros
            measurement = measurement.first(self._always_shown)
        return gain_evidence(self.task, measurement, self.background).sum(0)

    def estimate_gain(self, measurement: Measurement, evidence: Tensor | None = None) -> Tensor:
        if self.gain is not None:
            return torch.tensor(self.gain)
        if not hasattr(self.task, "front_end"):
            return exposure_gain(self.task, measurement)
        gain = likeliest_gain(self.evidence(measurement) if evidence is None else evidence)
        return gain.sign() / measurement.size(self.task.patterns) if self.task.normalise else gain

    def calibrated(self, measurement: Measurement, gain: Tensor) -> Measurement:
        return measurement.scaled(gain).plus(self.background)

    def answer(self, measurement: Measurement) -> Tensor:
        output = self.task(measurement)
        return output.softmax(1) if output.ndim == 2 else output

    @torch.no_grad()
    def forward(self, readings: Tensor) -> Tensor:
        measurement = self.sequence.measurement(readings, self.dark)
        return self.answer(self.calibrated(measurement, self.estimate_gain(measurement)))

"""Captures and streams that arrive over time. Each adds to what is known of the gain."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .gain import likeliest_gain
from .passes import BLOCK
from .predictor import Predictor
from .sequence import Sequence
from .streaming import Event, StreamClassifier, rolling_windows

PIXELS_AT_ONCE = 2**19


class Session:
    """Answers the captures of one recording."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self._evidence, self._captures = predictor, torch.zeros(4, dtype=torch.float64), 0

    @torch.no_grad()
    def answers(self, captures: np.ndarray) -> Iterator[Tensor]:
        predictor, task = self.predictor, self.predictor.task
        parts = torch.from_numpy(captures).split(max(1, PIXELS_AT_ONCE // (task.patterns.pixels * task.scale**2)))
        measurements = [predictor.sequence.measurement(part, predictor.dark) for part in parts]
        if predictor.gain is None and hasattr(task, "front_end"):
            self._evidence = sum(map(predictor.evidence, measurements), self._evidence)
            self._captures += len(captures)
        for measurement in measurements:
            gain = predictor.estimate_gain(measurement, self._evidence)
            yield from predictor.answer(predictor.calibrated(measurement, gain))

    def note(self) -> str:
        """What the user should know of the gain."""
        if not self._captures:
            return ""
        gain = float(likeliest_gain(self._evidence))
        notes = ["polarity: the readings are inverted (mended)"] * (gain < 0)
        if not self.predictor.task.normalise:
            notes.append(f"--gain {gain:.4g}, estimated from {self._captures} capture{'s' * (self._captures > 1)}")
        return "; ".join(notes)


class CalibratingClassifier(StreamClassifier):
    """Estimates the gain from all passes so far, the present one included."""

    def __init__(self, predictor: Predictor, **options: Any) -> None:
        super().__init__(predictor.task, **options)
        self.predictor, self._evidence = predictor, torch.zeros(4, dtype=torch.float64)

    def logits(self, readings: Tensor, first: int) -> Iterator[Tensor]:
        batches = list(rolling_windows(readings, self.model.patterns, self.scheme, first))
        if self.predictor.gain is None:
            windows = sum(len(batch.coefficients) for batch in batches)
            self._evidence = sum((self.predictor.evidence(batch) / windows for batch in batches), self._evidence)
        for batch in batches:
            yield self.model(self.predictor.calibrated(batch, self.predictor.estimate_gain(batch, self._evidence)))


def classify_stream(
    task: Any, chunks: Iterable[np.ndarray], gain: float | None, dark: float | None, **options: Any
) -> Iterator[Event]:
    """Events as they end. Unless `dark` is given, it is the level of the empty field that the stream starts with."""
    if not hasattr(task, "classes"):
        raise ValueError("--stream needs a classifier")
    classifier = CalibratingClassifier(Predictor(task, Sequence(task.patterns, task.scheme), gain, 0.0), **options)
    waiting = np.empty(0)
    for chunk in chunks:
        waiting = np.concatenate([waiting, chunk])
        if dark is None and len(waiting) >= BLOCK:
            dark = float(waiting[:BLOCK].mean())
        if dark is not None:
            yield from classifier.feed(waiting - dark)
            waiting = waiting[:0]
    yield from classifier.flush()

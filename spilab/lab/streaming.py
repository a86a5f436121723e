"""Classifying objects from a continuous stream of readings (Yao et al., Photonics 9, 202, 2022)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ..physics import Measurement, Patterns
from ..physics.schemes import SCHEMES, SchemeName
from .passes import BLOCK, Pass, PassFinder

UNSURE = "unsure"
WINDOWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Event:
    """One pass.

    Attributes:
        start: Index of its first reading in the stream.
        end: Index after its last.
        label: The class with the most votes, or "unsure".
        share: That class's share of the votes.
        tests: Number of rolling windows that voted.
    """

    start: int
    end: int
    label: str
    share: float
    tests: int


def rolling_windows(readings: Tensor, patterns: Patterns, scheme: SchemeName, first: int = 0) -> Iterator[Measurement]:
    """Batches of every run of one whole cycle in `readings`, each put back in the sequence's order.

    `first` is the index in the looping sequence of the first reading. Windows slide by one coefficient.
    """
    cycle, stride = SCHEMES[scheme].count(patterns), SCHEMES[scheme].window_stride
    exposure = torch.arange(cycle, device=readings.device)
    starts = torch.arange(len(readings), device=readings.device)[
        -first % stride : max(0, len(readings) - cycle + 1) : stride
    ]
    for start in starts.split(WINDOWS_AT_ONCE) if len(starts) else []:
        phase = (start[:, None] + first) % cycle
        windows = readings.take(start[:, None] + (exposure - phase) % cycle)[:, None]
        coefficients, flux = SCHEMES[scheme].demodulate(patterns, windows)
        yield Measurement(coefficients, windows, flux, start=phase[..., None] / cycle)


class StreamClassifier:
    """Takes readings in chunks of any size, and returns an `Event` for each pass once it has ended.

    Readings are in the unit that the model was trained in. A pass needs a moment of empty field before it.

    Args:
        model: A trained `Classifier`. It is put in evaluation mode.
        scheme: The acquisition scheme. None is the one that the model was trained with.
        beta: Eq. 13's factor. Near 1 only the middle of a pass votes; larger values take in more of it.
        least_share: A winner with a smaller share of the votes is "unsure".
        first_exposure: Index in the pattern sequence of the stream's first reading.
        longest_pass: Most readings held. An object that stays longer gives several events.
    """

    def __init__(
        self,
        model: Any,
        scheme: SchemeName | None = None,
        beta: float = 1.25,
        least_share: float = 0.3,
        first_exposure: int = 0,
        longest_pass: int = 2**16,
    ) -> None:
        scheme = scheme or model.scheme
        if scheme is None or scheme not in SCHEMES:
            raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}; got {scheme!r}")
        if not (beta >= 1 and 0 <= least_share <= 1 and longest_pass >= 4 * BLOCK):
            raise ValueError(
                f"beta must be at least 1, least_share from 0 to 1 and longest_pass at least {4 * BLOCK}; "
                f"got {beta}, {least_share} and {longest_pass}"
            )
        self.scheme: SchemeName
        self.model, self.scheme, self.least_share, self.first_exposure = (
            model.eval(),
            scheme,
            least_share,
            first_exposure,
        )
        stride = SCHEMES[scheme].window_stride
        self._finder = PassFinder(
            SCHEMES[scheme].count(model.patterns), stride, -first_exposure % stride, beta, longest_pass
        )

    def feed(self, readings: ArrayLike | Tensor) -> list[Event]:
        values = np.atleast_1d(
            np.asarray(readings.detach().cpu() if isinstance(readings, Tensor) else readings, np.float64)
        )
        if values.ndim != 1 or not np.isfinite(values).all():
            raise ValueError(
                f"readings must be finite numbers in one row; got shape {values.shape} with NaN, infinity or more axes"
            )
        return self._vote(self._finder.feed(values))

    def flush(self) -> list[Event]:
        """Ends the stream, and returns the events still open."""
        return self._vote(self._finder.flush())

    def classify(self, readings: ArrayLike | Tensor, first: int = 0) -> Tensor:
        """The class index of every rolling window of `readings`, which start at exposure `first`."""
        device = self.model.patterns.device
        values = torch.as_tensor(readings, dtype=torch.float32, device=device)
        with torch.inference_mode():
            answers = [logits.argmax(1) for logits in self.logits(values, first)]
        return torch.cat(answers) if answers else torch.empty(0, dtype=torch.long)

    def logits(self, readings: Tensor, first: int) -> Iterator[Tensor]:
        return map(self.model, rolling_windows(readings, self.model.patterns, self.scheme, first))

    def _vote(self, passes: Iterable[Pass]) -> list[Event]:
        events = []
        for start, readings in passes:
            answers = self.classify(readings, self.first_exposure + start)
            votes, winner = answers.bincount().max(0)
            share = int(votes) / len(answers)
            label = self.model.classes[winner] if share >= self.least_share else UNSURE
            events.append(Event(start, start + len(readings), label, share, len(answers)))
        return events


def score_passes(events: Sequence[Event], passes: Tensor, labels: Sequence[str]) -> dict[str, float]:
    """Compares events with the true passes (n, 2). Missed, spurious and unsure ones all count as errors."""
    starts, ends = passes.cpu().numpy().T
    answers: dict[int, str] = {}
    for event in sorted(events, key=lambda event: -event.tests):
        middle = (event.start + event.end) / 2
        index = int(np.searchsorted(starts, middle, side="right")) - 1
        if index >= 0 and middle < ends[index]:
            answers.setdefault(index, event.label)
    spurious = len(events) - len(answers)
    right = sum(label == labels[index] for index, label in answers.items())
    return {
        "pass_accuracy": right / (len(labels) + spurious),
        "pass_samples": len(labels) + spurious,
        "missed_passes": len(labels) - len(answers),
        "spurious_passes": spurious,
    }

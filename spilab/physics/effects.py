"""The two places where light can be degraded: on the scene, and on the readings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Tensor

from ..config import Configurable
from .numerics import check_scenes, no_autocast, widen
from .patterns import Patterns
from .randomness import Draws, Generators
from .schemes import Scheme


class SceneEffect(Configurable, ABC):
    """Changes the scene before the patterns sample it. `draw` holds all its randomness, and `apply` none."""

    def keyframes(self, exposures: int, rate_hz: float) -> int:
        """How many evenly spaced moments follow its change over one acquisition; 1 when it stands still."""
        return 1

    @abstractmethod
    def draw(self, draws: Draws, size: tuple[int, int], times: Tensor, rate_hz: float) -> tuple[Tensor, ...]:
        """Parameters of shape (batch, keyframes or 1, ...). `times`, on the CPU, counts exposures from the middle."""

    @abstractmethod
    def apply(self, x: Tensor, *parameters: Tensor) -> Tensor:
        """Degrades scenes (n, channel, H, W), each by its own row of the parameters (n, ...)."""

    def __call__(self, x: Tensor, generator: Generators = None) -> Tensor:
        """The scenes as they look at one moment, with a fresh draw for each sample."""
        check_scenes(x)
        with no_autocast(x.device):
            parameters = self.draw(Draws(len(x), x.device, generator), (x.shape[2], x.shape[3]), torch.zeros(1), 1.0)
            return self.apply(widen(x), *(parameter[:, 0] for parameter in parameters))


@dataclass(frozen=True)
class Exposures:
    """What a reading effect may know about the acquisition."""

    patterns: Patterns
    scheme: Scheme
    ticks: Tensor  # (batch or 1, 1, exposures): when each exposure was taken, counted in exposures
    rate_hz: float
    white: Tensor  # (batch, channel, 1): the reading of a fully lit frame


class ReadingEffect(Configurable, ABC):
    """Changes the readings (batch, channel, exposures) before they are demodulated."""

    @abstractmethod
    def draw(self, draws: Draws, channels: int, exposures: int) -> tuple[Tensor, ...]:
        """Parameters whose first axis is the batch."""

    @abstractmethod
    def apply(self, readings: Tensor, exposures: Exposures, *parameters: Tensor) -> Tensor:
        """The degraded readings."""

"""Fluctuations of the light: flicker, jitter, ambient light and mains hum."""

import math
from dataclasses import dataclass

from torch import Tensor

from .effects import Exposures, ReadingEffect
from .randomness import Draws, Range, bounds, check_ranges


@dataclass(frozen=True)
class Illumination(ReadingEffect):
    """D = S (1 + flicker e1) (1 + jitter sqrt(B) e2) + ambient + hum sin(2 pi hum_hz t + phase), e ~ N(0, 1).

    Args:
        flicker: Relative standard deviation of the source from one exposure to the next.
        jitter: Relative standard deviation for a one-pixel checkerboard, whose boundary length B is 1.
        ambient: Steady background light, in the readings' unit (a white pixel gives 1).
        hum: Amplitude of the background's ripple, at most `ambient`. Its phase is random.
        hum_hz: Frequency of the ripple.
    """

    flicker: Range = 0.0
    jitter: Range = 0.0
    ambient: Range = 0.0
    hum: Range = 0.0
    hum_hz: Range = 100.0

    def __post_init__(self) -> None:
        check_ranges(self, "flicker", "jitter", "ambient", "hum", "hum_hz")
        if bounds(self.hum)[1] > bounds(self.ambient)[1]:
            raise ValueError(f"hum must be at most ambient, or light turns negative; got {self.hum} and {self.ambient}")

    def draw(self, draws: Draws, channels: int, exposures: int) -> tuple[Tensor, ...]:
        def value(setting: Range) -> Tensor:
            return draws.value(setting)[:, None, None]

        def noise(setting: Range) -> Tensor:
            # One source lights all channels, so they fluctuate together.
            return value(setting) * draws.normal(1, exposures) if bounds(setting)[1] else value(0.0)

        ambient = value(self.ambient)
        hum = value(self.hum).minimum(ambient)
        return noise(self.flicker), noise(self.jitter), ambient, hum, value(self.hum_hz), value((0, 2 * math.pi))

    def apply(self, readings: Tensor, exposures: Exposures, *parameters: Tensor) -> Tensor:
        flicker, jitter, ambient, hum, hum_hz, phase = parameters
        if bounds(self.jitter)[1]:
            patterns = exposures.patterns
            spread = patterns.boundary_length().sqrt()
            spread = exposures.scheme.arrange(patterns, spread, spread, spread.new_zeros(patterns.regions))
            jitter = jitter * spread.tile(readings.shape[2] // len(spread))  # a stream holds many cycles
        if bounds(self.hum)[1]:
            ambient = ambient + hum * (2 * math.pi / exposures.rate_hz * hum_hz * exposures.ticks + phase).sin()
        return ambient.addcmul(readings, (1 + flicker).clamp(min=0) * (1 + jitter).clamp(min=0))

"""The whole light path: scene, optics and turbulence, exposures in time, detector, demodulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .detector import Detector
from .effects import Exposures, ReadingEffect, SceneEffect
from .illumination import Illumination
from .motion import Motion
from .numerics import check_scenes, chunk_length, no_autocast, widen
from .optics import Optics
from .patterns import Patterns
from .randomness import Draws, Generators, Range, bounds, check_ranges
from .schemes import SCHEMES, SchemeName
from .turbulence import Turbulence

Drawn = list[tuple[SceneEffect, tuple[Tensor, ...]]]


@dataclass(frozen=True)
class Measurement:
    """All that one acquisition reveals of the scenes.

    Attributes:
        coefficients: (batch, channel, M), signed; zero for patterns that were not shown.
        readings: (batch, channel, exposures), in the sequence's order; zero for frames that were not shown.
        flux: (batch, channel, M or 1), the light on each pattern's region, where the scheme measures it.
        mask: (batch, 1, M), true for the patterns shown. None when all were.
        start: (batch, 1, 1), the share of the sequence before the first exposure taken. None is 0.
    """

    coefficients: Tensor
    readings: Tensor
    flux: Tensor | None = None
    mask: Tensor | None = None
    start: Tensor | None = None

    def size(self, patterns: Patterns) -> Tensor:
        """(batch, 1, 1): for orthogonal patterns, the root mean square of the reconstruction. Never quite 0."""
        power = (self.coefficients.square() / patterns.energy().clamp(min=1e-12)).mean(1, keepdim=True)
        return (power.sum(2, keepdim=True) / patterns.pixels).clamp(min=1e-30).sqrt()

    def first(self, count: int) -> "Measurement":
        """With the coefficients past `count` taken as not shown."""
        mask = torch.arange(self.coefficients.shape[2], device=self.coefficients.device) < count
        mask = mask.expand_as(self.coefficients[:, :1]) if self.mask is None else self.mask & mask
        return Measurement(self.coefficients * mask, self.readings, self.flux, mask, self.start)

    def plus(self, other: "Measurement") -> "Measurement":
        """With the light of another measurement added, where patterns were shown."""
        shown = 1 if self.mask is None else self.mask
        device = self.coefficients.device
        flux = None if self.flux is None or other.flux is None else self.flux + other.flux.to(device) * shown
        coefficients = self.coefficients + other.coefficients.to(device) * shown
        return Measurement(coefficients, self.readings + other.readings.to(device), flux, self.mask, self.start)

    def scaled(self, gain: Tensor | float) -> "Measurement":
        flux = None if self.flux is None else self.flux * gain
        return Measurement(self.coefficients * gain, self.readings * gain, flux, self.mask, self.start)


@dataclass(frozen=True)
class Camera:
    """Everything between a scene and its coefficients except the patterns. It has no trainable parameters.

    >>> from spilab.physics import Hadamard
    >>> Camera(detector=Detector(photons=100))(torch.rand(2, 1, 32, 32), Hadamard(32, count=50)).readings.shape
    torch.Size([2, 1, 100])

    Args:
        turbulence: The air between scene and camera.
        motion: The scene's movement between exposures.
        optics: Downsampling and blur.
        illumination: Flicker, jitter and background light.
        detector: Noise of the photodiode.
        scheme: How a coefficient becomes exposures.
        rate_hz: Exposures a second.
        sampling_rate: Show only the first patterns, up to this many a scene pixel. None shows all.
            A range is drawn evenly in the logarithm, so that each doubling of the rate gets as many samples.
        random_start: Begin each acquisition at a random pattern, as a window cut from a looping sequence does.
        scene_effects: Your own degradations of the scene, applied after turbulence and before the optics.
        reading_effects: Your own degradations of the readings, applied after the detector.
        rate_steps: Draw `sampling_rate` from this many rates only, the range's ends included. 2 is its two ends.
        noise_scale: Multiplies all that the light and the detector add to a sample's readings. A range from 0 gives
            nearly clean samples too, which several independent ranges seldom do.
    """

    turbulence: Turbulence | None = None
    motion: Motion | None = None
    optics: Optics | None = None
    illumination: Illumination | None = None
    detector: Detector | None = None
    scheme: SchemeName = "differential"
    rate_hz: float = 22727.0
    sampling_rate: Range | None = None
    random_start: bool = False
    scene_effects: Sequence[SceneEffect] = ()
    reading_effects: Sequence[ReadingEffect] = ()
    rate_steps: int | None = None
    noise_scale: Range | None = None

    def __post_init__(self) -> None:
        check_ranges(self, "rate_hz", positive=True)
        check_ranges(self, "sampling_rate", positive=True, high=1)
        check_ranges(self, "rate_steps", low=2)
        check_ranges(self, "noise_scale")
        if self.scheme not in SCHEMES:
            raise ValueError(f"scheme must be one of {', '.join(SCHEMES)}; got {self.scheme!r}")

    def __call__(self, x: Tensor, patterns: Patterns, generator: Generators = None) -> Measurement:
        """Measures scenes (batch, channel, H, W), with a fresh draw of every degradation for each."""
        check_scenes(x)
        self.check(patterns, (x.shape[2], x.shape[3]))
        scheme, draws = SCHEMES[self.scheme], Draws(len(x), x.device, generator)
        with no_autocast(x.device):
            x = widen(x)
            ticks = self._ticks(patterns, draws)
            readings, white = self._expose(x, patterns, ticks, draws)
            readings = self.detect(readings, patterns, ticks, white, draws)
            coefficients, flux = scheme.demodulate(patterns, readings)
            start = (-ticks[..., :1] % ticks.shape[2]) / ticks.shape[2] if self.random_start else None
            if self.sampling_rate is None:
                return Measurement(coefficients, readings, flux, start=start)
            counts = self._counts(self.sampling_rate, x.shape[2] * x.shape[3], draws)
            index = torch.arange(patterns.count, device=x.device)
            mask = index < counts[:, None, None]
            kept = mask.to(readings.dtype)  # a product with booleans is several times slower
            pattern = scheme.arrange(patterns, index, index, index.new_zeros(patterns.regions))
            readings = readings.where(pattern < counts[:, None, None], 0)
            return Measurement(coefficients * kept, readings, None if flux is None else flux * kept, mask, start)

    def view(self, x: Tensor, generator: Generators = None) -> Tensor:
        """The scenes as the patterns meet them at one moment."""
        for effect in self._scene_effects():
            x = effect(x, generator)
        return x

    def shown(self, patterns: Patterns, scene_size: tuple[int, int]) -> int:
        """The most patterns that one acquisition shows."""
        if self.sampling_rate is None:
            return patterns.count
        return max(1, round(bounds(self.sampling_rate)[1] * scene_size[0] * scene_size[1]))

    def check(self, patterns: Patterns, scene_size: tuple[int, int]) -> None:
        """Refuses patterns that cannot measure scenes of this size through this camera."""
        size = self.optics.reduced(scene_size) if self.optics else scene_size
        if size != patterns.size:
            raise ValueError(
                f"the patterns' size is {patterns.size[0]}x{patterns.size[1]} and must be {size[0]}x{size[1]}, "
                "the size of the scenes that reach them"
            )
        if self.shown(patterns, scene_size) > patterns.count:
            most = patterns.count / (scene_size[0] * scene_size[1])
            raise ValueError(
                f"the camera's sampling_rate must be at most {most:.4g}, which shows all {patterns.count} patterns; "
                f"got {self.sampling_rate}"
            )

    def keyframes(self, exposures: int) -> int:
        """How many moments to render the scene at during this many exposures."""
        return min(
            exposures, max((effect.keyframes(exposures, self.rate_hz) for effect in self._scene_effects()), default=1)
        )

    def draw(self, draws: Draws, size: tuple[int, int], times: Tensor) -> Drawn:
        """Every scene effect with its random parameters at the keyframes `times`."""
        return [(effect, effect.draw(draws, size, times, self.rate_hz)) for effect in self._scene_effects()]

    @staticmethod
    def render(x: Tensor, drawn: Drawn, moments: range) -> Tensor:
        """The degraded scenes at some keyframes, (batch, keyframes, channel, H, W)."""

        def rows(tensor: Tensor) -> Tensor:
            if tensor.shape[1] > 1:
                tensor = tensor[:, moments.start : moments.stop]
            return tensor.expand(-1, len(moments), *tensor.shape[2:]).flatten(0, 1)

        scenes = rows(x[:, None])
        for effect, parameters in drawn:
            scenes = effect.apply(scenes, *map(rows, parameters))
        return scenes.unflatten(0, (len(x), len(moments)))

    def detect(self, readings: Tensor, patterns: Patterns, ticks: Tensor, white: Tensor, draws: Draws) -> Tensor:
        """Adds the light's fluctuations and the detector's noise to clean readings."""
        exposures, clean = Exposures(patterns, SCHEMES[self.scheme], ticks, self.rate_hz, white), readings
        for effect in filter(None, (self.illumination, self.detector, *self.reading_effects)):
            readings = effect.apply(readings, exposures, *effect.draw(draws, *readings.shape[1:]))
        if self.noise_scale is None:
            return readings
        return clean.addcmul(readings - clean, draws.value(self.noise_scale)[:, None, None])

    def _scene_effects(self) -> list[SceneEffect]:
        return list(filter(None, (self.motion, self.turbulence, *self.scene_effects, self.optics)))

    def _counts(self, sampling_rate: Range, pixels: int, draws: Draws) -> Tensor:
        low, high = bounds(sampling_rate)
        if low == high:
            return draws.value(max(1, round(low * pixels)))
        place = draws.uniform()
        if self.rate_steps:
            place = (place * self.rate_steps).floor() / (self.rate_steps - 1)
        return (low * pixels * (high / low) ** place).round().clamp(min=1)

    def _ticks(self, patterns: Patterns, draws: Draws) -> Tensor:
        count = SCHEMES[self.scheme].count(patterns)
        ticks = torch.arange(count, device=draws.device).view(1, 1, -1)
        if not self.random_start:
            return ticks
        stride = SCHEMES[self.scheme].window_stride
        return (ticks - (draws.uniform(1, 1) * (count // stride)).long() * stride) % count

    def _expose(self, x: Tensor, patterns: Patterns, ticks: Tensor, draws: Draws) -> tuple[Tensor, Tensor]:
        """Noise-free readings, each of the scene at its own moment, and the reading of a fully lit frame."""
        scheme, count = SCHEMES[self.scheme], ticks.shape[-1]
        keyframes = self.keyframes(count)
        half = (count - 1) / 2 if keyframes > 1 else 0
        times = torch.linspace(-half, half, keyframes)
        drawn = self.draw(draws, (x.shape[2], x.shape[3]), times)
        if keyframes == 1:
            x = self.render(x, drawn, range(1))[:, 0]
            return scheme.expose(patterns, x).clamp(min=0), patterns.flux(x).amax(-1, keepdim=True)

        position = ticks[:, None] * ((keyframes - 1) / (count - 1))
        readings = white = x.new_zeros(())
        length = chunk_length(x.numel(), x.device)
        for start in range(0, keyframes, length):
            moments = range(start, min(start + length, keyframes))
            scenes = self.render(x, drawn, moments).flatten(0, 1)
            index = torch.arange(moments.start, moments.stop, device=x.device)[:, None, None]
            weight = (1 - (position - index).abs()).relu()
            readings = readings + (scheme.expose(patterns, scenes).unflatten(0, (len(x), -1)) * weight).sum(1)
            white = white.maximum(patterns.flux(scenes).unflatten(0, (len(x), -1)).amax((1, 3))[..., None])
        return readings.clamp(min=0), white

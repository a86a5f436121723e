"""What a modulator shows, frame by frame, and how its readings become a measurement."""

from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor

from ..physics import Measurement, Patterns
from ..physics.schemes import SCHEMES, SchemeName

LabScheme = SchemeName | Literal["signed"]
PAIRED = ("differential", "four_step")


@dataclass
class Sequence:
    """Patterns in display order.

    Args:
        scheme: How a coefficient becomes exposures. `signed` is for readings that are already coefficients.
        references: A dark and a fully lit frame come first. They give the detector's offset and polarity.
        shown: Only the first so many patterns are shown. None is all.

    Attributes:
        pattern: For each frame, its pattern's index, or -1 for a frame that is only lit or dark.
        sign: For each frame, 1 for a pattern, -1 for its complement, and 0 for the others.
    """

    patterns: Patterns
    scheme: LabScheme = "differential"
    references: bool = False
    shown: int | None = None
    pattern: Tensor = field(init=False, repr=False)
    sign: Tensor = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.scheme not in (*SCHEMES, "signed") or (self.scheme == "signed" and self.references):
            raise ValueError(f"scheme must be {', '.join(SCHEMES)}, or signed without references; got {self.scheme!r}")
        self.count = self.patterns.count if self.shown is None else self.shown
        if not 1 <= self.count <= self.patterns.count:
            raise ValueError(f"from 1 to {self.patterns.count} patterns can be shown; got {self.shown}")
        self._scheme = SCHEMES["raw" if self.scheme == "signed" else self.scheme]
        pattern, sign = self._scheme.layout(self.patterns)
        pattern = pattern.where(sign != 0, -1)
        self._exposures = (pattern < self.count).nonzero()[:, 0]
        self._first = 2 * self.references
        self.pattern = torch.cat([torch.full((self._first,), -1), pattern[self._exposures]])
        self.sign = torch.cat([torch.zeros(self._first, dtype=torch.long), sign[self._exposures]])
        # Where each of the full scheme's exposures is among the frames; those not shown point past the end.
        self._places = torch.full_like(pattern, len(self))
        self._places[self._exposures] = torch.arange(self._first, len(self))
        self._dark, self._lit = self._evenly_lit(False), self._evenly_lit(True)
        self._frames_of = {sign: self._find_frames(sign) for sign in (1, -1)}

    def __len__(self) -> int:
        return len(self.pattern)

    @property
    def paired(self) -> bool:
        return self.scheme in PAIRED

    def places(self, sign: int) -> Tensor:
        """(patterns shown,): the frame of each pattern, or of its complement."""
        return self._frames_of[sign]

    def _find_frames(self, sign: int) -> Tensor:
        frames = (self.sign == sign).nonzero()[:, 0]
        return frames[self.pattern[frames].argsort()]

    def evenly_lit(self, lit: bool) -> list[int]:
        """The frames that light the whole field, or none of it."""
        return list(self._lit if lit else self._dark)

    def _evenly_lit(self, lit: bool) -> list[int]:
        frames = [int(lit)] if self.references else []
        if (flat := self.patterns.flat_index) is not None and self.scheme != "signed":
            frames += ((self.pattern == flat) & (self.sign == (1 if lit else -1))).nonzero()[:, 0].tolist()
        elif lit and self.scheme == "direct" and self.patterns.regions == 1:
            frames.append(self._first)
        return frames

    def frames(self, start: int = 0, stop: int | None = None) -> Tensor:
        """Frames in [0, 1] on the patterns' grid: (n, H, W), or (n, 3, H, W) for colour."""
        numbers = torch.arange(len(self))[start:stop]
        with torch.no_grad():
            frames = self._scheme.frames(self.patterns, self._exposures[(numbers - self._first).clamp(min=0)])
            if self.references and start < 2:
                supports = self.patterns.support(torch.arange(self.patterns.regions))
                frames[numbers == 0] = 0
                frames[numbers == 1] = supports.sum(0) if supports.ndim else 1
        return frames

    def expose(self, scenes: Tensor) -> Tensor:
        """Noise-free readings (batch, frames) of still scenes, seen by one detector."""
        readings, lit = self._scheme.expose(self.patterns, scenes)[:, 0], self.patterns.flux(scenes)[:, 0].sum(1)
        return torch.cat([torch.stack([0 * lit, lit], 1)[:, : self._first], readings[:, self._exposures]], 1)

    def measurement(self, readings: Tensor, dark: float | None = None) -> Measurement:
        """From readings (batch, frames), in which NaN marks what was lost. `dark` is the reading without light."""
        readings = readings[:, None]
        if dark is not None:
            readings = readings - dark
        elif self._dark:
            readings = readings - readings[..., self._dark[0], None].nan_to_num()
        exposures = torch.cat([readings, readings[..., :1] + torch.nan], 2)[..., self._places]
        coefficients, flux = (exposures, None)
        if self.scheme != "signed":
            coefficients, flux = self._scheme.demodulate(self.patterns, exposures)
        mask = ~coefficients.isnan()
        flux = None if flux is None else flux.nan_to_num().float() * mask
        # Rounded to float32 only now, so that a large offset costs no digits.
        return Measurement(coefficients.nan_to_num().float(), exposures.nan_to_num().float(), flux, mask)


class Unknown(Patterns):
    """Stands in for patterns that the user does not have, so that only the light level is checked."""

    orthogonal = True

    def project(self, x: Tensor) -> Tensor:
        return x.new_zeros(*x.shape[:2], self.count)

    def backproject(self, y: Tensor) -> Tensor:
        return y.new_zeros(*y.shape[:2], *self.size)

    def energy(self) -> Tensor:
        return torch.ones(self.count)


def unknown_sequence(readings: int, scheme: LabScheme) -> Sequence:
    count = (readings + 1) // 2 if scheme in PAIRED else readings
    return Sequence(Unknown(1, count=max(1, count)), "raw" if scheme == "direct" else scheme)

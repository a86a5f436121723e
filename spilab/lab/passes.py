"""Finding where objects pass in a stream of readings.

The signal is the contrast between neighbouring readings, averaged over whole pattern cycles. An object makes readings
differ from pattern to pattern; ambient light, hum and drift hardly do. Each rise and fall of that signal is one pass,
trimmed to where it exceeds Eq. 13 of Yao et al., t = (Smax - Smin) / beta + Smin, with that pass's own peak and the dip
before it. So the threshold follows the light, and a dim object beside a bright one is found.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

BLOCK = 256  # readings; working in fixed blocks makes the arithmetic the same however the input is cut
LEAST_AVERAGED = 32  # readings; fewer would let noise swing as far as an object does
SWING = 5.0  # the contrast must rise, and then fall, by this factor
LEAST_CONTRAST = 0.002  # of the light level; what leaks through from hum stays below it


class Pass(NamedTuple):
    start: int
    readings: np.ndarray


class PassFinder:
    """Holds at most about `longest` readings. An object that stays longer than that is reported in pieces."""

    def __init__(self, cycle: int, stride: int, offset: int, beta: float, longest: int) -> None:
        self.cycle, self.stride, self.beta, self.longest = cycle, stride, beta, longest
        self.offset = offset  # passes start at this index plus a multiple of `stride`
        self.window = cycle * -(-LEAST_AVERAGED // cycle)
        self._waiting = np.empty(0)
        # Contrast i is that of the `span` readings from i on; both arrays start at reading `_origin`.
        self._span = self.window + 2
        self._readings, self._contrast, self._origin = np.empty(0), np.empty(0), 0
        self._dip, self._peak = np.inf, None
        self._dip_at = 0

    def feed(self, readings: np.ndarray) -> Iterator[Pass]:
        self._waiting = np.concatenate([self._waiting, readings])
        whole = len(self._waiting) // BLOCK * BLOCK
        blocks, self._waiting = self._waiting[:whole].reshape(-1, BLOCK), self._waiting[whole:].copy()
        for block in blocks:
            yield from self._advance(block)

    def flush(self) -> Iterator[Pass]:
        block, self._waiting = self._waiting, np.empty(0)
        yield from self._advance(block)
        if self._peak is not None:
            yield self._trim(len(self._contrast))
            self._dip, self._peak = np.inf, None

    def _advance(self, block: np.ndarray) -> Iterator[Pass]:
        self._readings = np.concatenate([self._readings, block])
        known = len(self._contrast)
        fresh = self._readings[known:]
        if len(fresh) < self._span:
            return
        contrast = np.convolve(np.abs(np.diff(fresh, 2)), np.full(self.window, 1 / self.window), "valid")
        self._contrast = np.concatenate([self._contrast, contrast])
        floor = LEAST_CONTRAST * np.abs(self._readings[-2 * BLOCK :]).max()
        for index, value in enumerate(contrast.tolist(), start=known):
            if self._peak is None:
                if value <= self._dip:
                    self._dip, self._dip_at = value, index
                elif value > SWING * self._dip and value > floor:
                    self._peak = value
            elif value > self._peak:
                self._peak = value
            elif SWING * value < self._peak:
                yield self._trim(index)
                self._dip, self._dip_at, self._peak = value, index, None
        yield from self._forget()

    def _forget(self) -> Iterator[Pass]:
        if len(self._contrast) - self._dip_at > self.longest:
            if self._peak is None:  # an old dip says nothing about today's light
                recent = len(self._contrast) - self.longest // 2
                self._dip_at = recent + int(self._contrast[recent:].argmin())
                self._dip = self._contrast[self._dip_at]
            else:
                yield self._trim(len(self._contrast) - 1)
                self._dip_at, self._peak = len(self._contrast) - 1, self._contrast[-1]
        old = max(0, self._dip_at - 2 * BLOCK)
        self._readings, self._contrast = self._readings[old:], self._contrast[old:]
        self._origin, self._dip_at = self._origin + old, self._dip_at - old

    def _trim(self, stop: int) -> Pass:
        contrast = self._contrast[self._dip_at : stop]
        # Between its first and last crossing: a thin object can dip below the threshold on its way through.
        above = np.flatnonzero(contrast >= min(contrast.max(), (contrast.max() - self._dip) / self.beta + self._dip))
        start = self._origin + self._dip_at + int(above[0]) + (self._span - self.cycle) // 2
        start -= (start - self.offset) % self.stride
        length = self.cycle + int(above[-1] - above[0]) // self.stride * self.stride
        return Pass(start, self._readings[start - self._origin :][:length].copy())

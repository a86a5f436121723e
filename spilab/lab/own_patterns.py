"""Patterns and orders from users' files."""

import math
from pathlib import Path

import numpy as np

from ..physics import Custom
from ..physics.numerics import Size, height_width
from ..physics.patterns.reoriented import FLIPS
from .reading import read_recording


def read_order(path: str) -> list[int]:
    """Indices from 0. A list without a 0 that holds each of 1 to n once counts from 1, as MATLAB does."""
    values = read_recording(path).readings(None)
    if (values != values.round()).any():
        raise ValueError(f"{path} must list whole numbers")
    from_one = np.array_equal(np.sort(values), np.arange(1, len(values) + 1))
    return (values - from_one).astype(int).tolist()


def read_patterns(
    source: str,
    size: Size | None = None,
    order: list[int] | None = None,
    transpose: bool = False,
    flip: str | None = None,
    rate: float | None = None,
    count: int | None = None,
) -> Custom:
    """From FILE or FILE:VARIABLE: a stack with the pattern axis first or last, or a matrix of flattened patterns."""
    path, _, variable = (source, "", "") if Path(source).is_file() or ":" not in source[2:] else source.rpartition(":")
    recording = read_recording(path)
    names = (
        [variable]
        if variable
        else [name for name, array in recording.arrays.items() if np.squeeze(array).ndim > 1 or array.ndim == 3]
    )
    if recording.is_table:
        array = np.stack(list(recording.arrays.values()), 1)
    elif len(names) == 1:
        array = recording.arrays[names[0]] if names[0] in recording.arrays else recording.named(names[0])
    else:
        raise ValueError(f"{path} holds {recording.listing()}: choose the patterns with --patterns {path}:NAME")
    stack = _as_stack(array, size and height_width(size)[:: -1 if transpose else 1], path)  # type: ignore[arg-type]
    if order is not None:
        if not 0 <= min(order) <= max(order) < len(stack):
            raise ValueError(f"the order must list indices from 0 to {len(stack) - 1}")
        stack = stack[order]
    count = max(1, round(rate * stack[0].size)) if rate else len(stack) if count is None else count
    if not 1 <= count <= len(stack):
        raise ValueError(f"{path} has {len(stack)} patterns; got a count of {count}")
    patterns = Custom(np.flip(stack.mT if transpose else stack, FLIPS[flip]))  # scaled as a whole
    return patterns if count == len(stack) else Custom(patterns.values[:count])


def _as_stack(array: np.ndarray, size: tuple[int, int] | None, path: str) -> np.ndarray:
    shape = "x".join(map(str, array.shape))
    if array.ndim == 2:
        size = size or next(((side, side) for n in array.shape[::-1] if (side := math.isqrt(n)) ** 2 == n), None)
        if size and math.prod(size) in array.shape:
            return (array if array.shape[1] == math.prod(size) else array.T).reshape(-1, *size)
    elif array.ndim == 3:
        first, middle, last = array.shape
        if size is None:  # square patterns, or else more patterns than pixels along a side
            return array if middle == last or (first != middle and first > last) else np.moveaxis(array, 2, 0)
        if size in ((middle, last), (first, middle)):
            return array if size == (middle, last) else np.moveaxis(array, 2, 0)
    raise ValueError(f"the patterns in {path} are {shape}: give their --size HEIGHT WIDTH, which must fit that shape")

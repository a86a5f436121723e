"""Readings from a pipe, as they arrive."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

LONGEST_NUMBER = 64  # bytes


def read_pipe(pipe: Any, dtype: str | None) -> Iterator[np.ndarray]:
    """Binary values of `dtype`, or else numbers with a decimal point between blanks, semicolons or commas."""
    rest = b""
    while True:
        fresh = pipe.read1(2**16)
        content = rest + fresh
        if dtype:
            end = len(content) - len(content) % np.dtype(dtype).itemsize
            values = np.frombuffer(content[:end], dtype).astype(np.float64)
        else:
            end = max(map(content.rfind, (b"\n", b"\r", b" ", b"\t", b";", b","))) + 1 if fresh else len(content)
            values = _numbers(content[:end])
        rest = content[end:]
        if len(rest) > LONGEST_NUMBER or (rest and not fresh):
            raise ValueError("standard input ends inside a value, or is binary and needs --dtype")
        if len(values):
            yield values
        if not fresh:
            return


def _numbers(content: bytes) -> np.ndarray:
    # On a pipe nothing tells a decimal comma or a time column from a second reading.
    if b"," in content and re.search(rb"(?m)^[^,\n]+,[^,\n]+\r?\n", content):
        raise ValueError(
            "standard input has two values on a line, or decimal commas: send one reading a line, with a point"
        )
    try:
        return np.array(re.sub(rb"[;,]", b" ", content).split(), np.float64)
    except ValueError as error:
        raise ValueError(f"standard input must hold numbers only, or needs --dtype: {str(error)[:100]}") from error


def in_lengths(chunks: Iterable[np.ndarray], length: int) -> Iterator[np.ndarray]:
    """Regroups the readings into pieces of `length`; only the last may be shorter."""
    waiting, any_read = np.empty(0), False
    for chunk in chunks:
        waiting, any_read = np.concatenate([waiting, chunk]), True
        whole = len(waiting) // length * length
        yield from waiting[:whole].reshape(-1, length)
        waiting = waiting[whole:]
    if len(waiting) or not any_read:
        yield waiting

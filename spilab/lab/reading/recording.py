"""What a file holds, and choosing the readings in it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

MOST_LISTED = 12


@dataclass
class Recording:
    """Real arrays by name: a table's columns, or a file's variables.

    Attributes:
        rates_hz: Samples a second, where the file says.
        is_table: The arrays are the columns of one table.
    """

    path: Path
    arrays: dict[str, np.ndarray]
    rates_hz: dict[str, float] = field(default_factory=dict)
    is_table: bool = False

    def named(self, name: str) -> np.ndarray:
        """An array by name, or a matrix's column as NAME:K. Counts become floats, so that they cannot wrap."""
        variable, _, column = name.rpartition(":")
        if key := self._key(name):
            return self.arrays[key].astype(np.float64)
        if column.isdecimal() and (key := self._key(variable) if variable else self._only()):
            array = np.squeeze(self.arrays[key])
            if array.ndim == 2 and int(column) < min(array.shape):
                return (array if len(array) >= array.shape[1] else array.T)[:, int(column)].astype(np.float64)
        raise ValueError(f"{self.path} has no {name!r}: it holds {self.listing()}")

    def rate_hz(self, name: str | None) -> float | None:
        return self.rates_hz.get(self._key(name) or "") if name else next(iter(self.rates_hz.values()), None)

    def readings(
        self, column: str | None, frames: int | None = None, paired: bool = False, skip: str | None = None
    ) -> np.ndarray:
        """The readings in one row. `frames`, the length of a sequence, settles what has only one sensible meaning."""
        if column and "," in column and not self._key(column):
            parts = [self.named(name.strip()).ravel() for name in column.split(",")]
            if len({len(part) for part in parts}) > 1:
                raise ValueError(f"the columns {column} of {self.path} differ in length, and cannot be interleaved")
            return np.stack(parts, 1).ravel()
        array = self.named(column) if column else self._unnamed(frames, paired, self._key(skip) if skip else None)
        array = np.squeeze(array)
        if array.ndim <= 1:
            return array.ravel()
        rows, columns = array.shape[-2:]
        if columns == frames or (paired and columns == 2 and 2 * rows == frames):
            return array.ravel()
        if array.ndim == 2 and ((paired and rows == 2 and 2 * columns == frames) or (column and rows == frames)):
            return array.T.ravel()
        name = column or next(iter(self.arrays))
        raise ValueError(
            f"{self.path} holds a {'x'.join(map(str, array.shape))} matrix: choose a column with --column {name}:0, or "
            f"+ and - readings with --column {name}:0,{name}:1"
            + (f"; --column {name} takes each column as a capture" if rows == frames else "")
        )

    def _unnamed(self, frames: int | None, paired: bool, skip: str | None) -> np.ndarray:
        names = [name for name, array in self.arrays.items() if array.size > 1 and name != skip] or list(self.arrays)
        if self.is_table and len(names) > 1 and frames:
            is_pairs = paired and len(names) == 2 and 2 * len(self.arrays[names[0]]) == frames
            if is_pairs or len(names) == frames:
                return np.stack([self.named(name) for name in names], 1)
        fitting = [name for name in names if self.arrays[name].size == frames] if len(names) > 1 else names
        fitting = fitting or [name for name in names if np.squeeze(self.arrays[name]).ndim == 1]
        if len(fitting) != 1:
            raise ValueError(f"{self.path} holds {self.listing()}: choose the readings with --column NAME")
        return self.named(fitting[0])

    def listing(self) -> str:
        entries = [f"{name!r} ({'x'.join(map(str, array.shape))})" for name, array in self.arrays.items()]
        return ", ".join(entries[:MOST_LISTED]) + (
            f" and {len(entries) - MOST_LISTED} more" if entries[MOST_LISTED:] else ""
        )

    def _only(self) -> str | None:
        return next(iter(self.arrays)) if len(self.arrays) == 1 and not self.is_table else None

    def _key(self, name: str) -> str | None:
        alike = [key for key in self.arrays if name.strip().lower() in (key.lower(), key.lower().rsplit("/", 1)[-1])]
        return name if name in self.arrays else alike[0] if len(alike) == 1 else None

"""What all data sets made from image files share: a root folder, a cache of decoded images, and leak-free splits."""

import hashlib
import os
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock

from ..files import atomic_write, cache_folder, data_folder
from ..physics.numerics import Size
from .module import SceneDataModule, Split
from .splits import hold_out, related_groups

CACHE_VERSION = 2
Item = TypeVar("Item")
Decoded = TypeVar("Decoded")
Arrays = dict[str, np.ndarray]


class FileSet(SceneDataModule):
    """A data set that names its `folder` under SPILAB_DATA and its `layout`.

    Args:
        root: The data set's folder, if it is not in its usual place under SPILAB_DATA.
        size: Side of the scenes in pixels, or (height, width).
        channels: 1 for grey, 3 for RGB.
        test_fraction: Share of the images, and of each class, that is held out for the test.
        split_seed: Chooses the split, which does not change with the training seed.
        duplicate_correlation: Images whose thumbnails correlate this much stay on one side of every split.
    """

    folder = ""
    layout = ""

    def __init__(
        self,
        root: str | None = None,
        size: Size = 128,
        channels: int = 1,
        test_fraction: float = 0.1,
        split_seed: int = 0,
        duplicate_correlation: float = 0.95,
        **kwargs: Any,
    ) -> None:
        super().__init__(size=size, **kwargs)
        if channels not in (1, 3):
            raise ValueError(f"channels must be 1 or 3; got {channels}")
        if not 0 < test_fraction < 1:
            raise ValueError(f"test_fraction must be above 0 and below 1; got {test_fraction}")
        if not 0.5 <= duplicate_correlation <= 1:
            raise ValueError(f"duplicate_correlation must be from 0.5 to 1; got {duplicate_correlation}")
        self.root = self.default_root() if root is None else self.remember_path("root", root)
        self.channels, self.test_fraction, self.split_seed = channels, test_fraction, split_seed
        self.duplicate_correlation = duplicate_correlation

    def default_root(self) -> Path:
        return data_folder() / self.folder

    def _found(self, find: Callable[[], list[Item]]) -> list[Item]:
        found = find() if self.root.is_dir() else []
        if not found:
            raise FileNotFoundError(
                f"no {type(self).__name__} data in {self.root}. {self.layout} "
                "Set SPILAB_DATA to the folder above it, or data.root to the folder itself."
            )
        return found

    def _split(self, sources: Sequence[str], duplicates: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
        """Each sample's split."""
        labels = np.zeros(len(sources), int) if labels is None else labels
        fractions = self.test_fraction, self.val_fraction * (1 - self.test_fraction)
        parts = hold_out(labels, related_groups(sources, duplicates), fractions, self.split_seed)
        return np.array(["test", "val", "train"])[parts]

    def _members(self, splits: np.ndarray, split: Split) -> np.ndarray:
        chosen = splits == split
        if not chosen.any() and (split != "val" or self.val_fraction):
            raise ValueError(
                f"the {split} split of {self.root} is empty: its {len(splits)} images form too few unrelated groups. "
                "Add images, or loosen what counts as related (duplicate_correlation, source_pattern)"
            )
        return chosen

    def _cached(
        self, name: Any, files: Sequence[Path], decode: Callable[[Path], Arrays], details: Any = None
    ) -> tuple[Arrays, Path]:
        """What `decode` returns, and a folder that it may fill. Any change to the files or details renews both."""
        folder = cache_folder() / "decoded" / _digest((CACHE_VERSION, type(self).__qualname__, name, self.channels))
        stats = ((str(file), file.stat()) for file in files)
        stamps = [(file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats]
        contents, path = _digest([self.duplicate_correlation, stamps, details]), folder / "arrays.npz"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if path.exists():
                with np.load(path) as cache:
                    if cache["contents"] == contents:
                        return dict(cache), folder
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            arrays = decode(folder)
            with atomic_write(path) as file:
                np.savez(file, contents=contents, **arrays)  # type: ignore[arg-type]
        return arrays, folder


def decode_all(decode: Callable[[Item], Decoded], items: Sequence[Item]) -> list[Decoded]:
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(decode, items))


def refuse_shared(training: Sequence[Path], test: Sequence[Path]) -> None:
    if shared := {path.resolve() for path in training} & {path.resolve() for path in test}:
        raise ValueError(
            f"{min(shared)} is in both the training set and the test set: move one folder out of the other"
        )


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]

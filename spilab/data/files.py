"""Classification sets made from image files: decoded once, cached, and split without leaks."""

import hashlib
import itertools
import os
from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from filelock import FileLock

from ..files import atomic_write, cache_folder, data_folder
from ..images import open_image, to_array, white_level
from ..physics.numerics import Size
from .loading import Scenes
from .module import SceneDataModule, Split
from .splits import duplicate_pairs, hold_out, related_groups

CACHE_VERSION = 1
CHIP_MARGIN = 1.25  # a chip's side over its object's longer side


class Chip(NamedTuple):
    """One sample: a whole image, or the square around the object at `box` (left, top, right, bottom)."""

    path: Path
    label: str
    source: str  # samples with one source stay on one side of every split
    box: tuple[float, float, float, float] | None = None


class ImageFiles(SceneDataModule):
    """A data set implements `find`, and names its `folder` under SPILAB_DATA and its `layout`.

    Args:
        root: The data set's folder, if it is not in its usual place under SPILAB_DATA.
        size: Side of the scenes in pixels, or (height, width).
        channels: 1 for grey, 3 for RGB.
        test_fraction: Share of each class that is held out for the test.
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
        if root is not None:  # a checkpoint must find it from any working folder
            root = self.arguments["root"] = str(Path(root).expanduser().absolute())
        self.root = self.default_root() if root is None else Path(root)
        self.channels, self.test_fraction, self.split_seed = channels, test_fraction, split_seed
        self.duplicate_correlation = duplicate_correlation

    def default_root(self) -> Path:
        return data_folder() / self.folder

    @abstractmethod
    def find(self) -> list[Chip]:
        """Every sample under `self.root`, with those of one file next to each other."""

    @cached_property
    def chips(self) -> list[Chip]:
        chips = self.find() if self.root.is_dir() else []
        if not chips:
            raise FileNotFoundError(
                f"no {type(self).__name__} data in {self.root}. {self.layout} "
                "Set SPILAB_DATA to the folder above it, or data.root to the folder itself."
            )
        return chips

    @cached_property
    def classes(self) -> list[str]:
        return sorted({chip.label for chip in self.chips})

    def load(self, split: Split) -> Scenes:
        chosen = self.splits == split
        if not chosen.any() and (split != "val" or self.val_fraction):
            raise ValueError(
                f"the {split} split of {self.root} is empty: its {len(self.chips)} images form too few unrelated "
                "groups. "
                "Add images, or loosen what counts as related (duplicate_correlation, source_pattern)"
            )
        return Scenes(torch.from_numpy(self._decoded[0][chosen]), torch.from_numpy(self._labels[chosen]))

    @cached_property
    def splits(self) -> np.ndarray:
        """The split of each of `chips`."""
        groups = related_groups([chip.source for chip in self.chips], self._decoded[1])
        fractions = self.test_fraction, self.val_fraction * (1 - self.test_fraction)
        return np.array(["test", "val", "train"])[hold_out(self._labels, groups, fractions, self.split_seed)]

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.searchsorted(self.classes, [chip.label for chip in self.chips]).astype(np.int64)

    @cached_property
    def _decoded(self) -> tuple[np.ndarray, np.ndarray]:
        """The images and their duplicate pairs, from a cache that any change to the files renews."""
        settings = CACHE_VERSION, self.describe()["class_path"], str(self.root), self.size, self.channels
        path = cache_folder() / "decoded" / f"{_digest(settings)}.npz"
        stats = {file: file.stat() for file in {chip.path for chip in self.chips}}
        stamps = {file: (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats.items()}
        contents = _digest([self.duplicate_correlation, *((str(c.path), c.box, stamps[c.path]) for c in self.chips)])
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if path.exists():
                with np.load(path) as cache:
                    if cache["contents"] == contents:
                        return cache["images"], cache["duplicates"]
            files = [list(chips) for _, chips in itertools.groupby(self.chips, lambda chip: chip.path)]
            white = white_level(stats)
            with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
                images = np.concatenate(list(pool.map(self._decode, files, itertools.repeat(white))))
            duplicates = duplicate_pairs(images, self.duplicate_correlation)
            with atomic_write(path) as file:
                np.savez(file, contents=contents, images=images, duplicates=duplicates)
        return images, duplicates

    def _decode(self, chips: list[Chip], white: int) -> np.ndarray:
        image = open_image(chips[0].path, self.channels, white)
        cuts = (image if chip.box is None else image.crop(_square(chip.box, image.size)) for chip in chips)
        return np.stack([to_array(cut, self.size) for cut in cuts])


def _square(box: tuple[float, float, float, float], image_size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The square around a box, moved inside the image where it would stick out."""
    side = min(max(2, round(CHIP_MARGIN * max(box[2] - box[0], box[3] - box[1]))), *image_size)
    left, top = (min(max(0, round((box[i] + box[i + 2] - side) / 2)), image_size[i] - side) for i in (0, 1))
    return left, top, left + side, top + side


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]

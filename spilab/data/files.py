"""Classification sets made from image files: decoded once, cached, and split without leaks."""

import itertools
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ..images import open_image, to_array, white_level
from .file_set import FileSet, decode_all
from .loading import Scenes
from .module import Split
from .splits import duplicate_pairs

CHIP_MARGIN = 1.25  # a chip's side over its object's longer side


class Chip(NamedTuple):
    """One sample: a whole image, or the square around the object at `box` (left, top, right, bottom)."""

    path: Path
    label: str
    source: str  # samples with one source stay on one side of every split
    box: tuple[float, float, float, float] | None = None


class ImageFiles(FileSet):
    """A classification set implements `find`, and names its `folder` under SPILAB_DATA and its `layout`."""

    @abstractmethod
    def find(self) -> list[Chip]:
        """Every sample under `self.root`, with those of one file next to each other."""

    @cached_property
    def chips(self) -> list[Chip]:
        return self._found(self.find)

    @cached_property
    def classes(self) -> list[str]:
        return sorted({chip.label for chip in self.chips})

    def load(self, split: Split) -> Scenes:
        chosen = self._members(self.splits, split)
        return Scenes(torch.from_numpy(self._decoded["images"][chosen]), torch.from_numpy(self._labels[chosen]))

    @cached_property
    def splits(self) -> np.ndarray:
        """The split of each of `chips`."""
        return self._split([chip.source for chip in self.chips], self._decoded["duplicates"], self._labels)

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.searchsorted(self.classes, [chip.label for chip in self.chips]).astype(np.int64)

    @cached_property
    def _decoded(self) -> dict[str, np.ndarray]:
        def decode(_folder: Path) -> dict[str, np.ndarray]:
            files = [list(chips) for _, chips in itertools.groupby(self.chips, lambda chip: chip.path)]
            white = white_level(chips[0].path for chips in files)
            images = np.concatenate(decode_all(lambda chips: self._decode(chips, white), files))
            return {"images": images, "duplicates": duplicate_pairs(images, self.duplicate_correlation)}

        paths, boxes = [chip.path for chip in self.chips], [chip.box for chip in self.chips]
        return self._cached((self.root, self.size), paths, decode, boxes)[0]

    def _decode(self, chips: list[Chip], white: int) -> np.ndarray:
        image = open_image(chips[0].path, self.channels, white)
        cuts = (image if chip.box is None else image.crop(_square(chip.box, image.size)) for chip in chips)
        return np.stack([to_array(cut, self.size) for cut in cuts])


def _square(box: tuple[float, float, float, float], image_size: tuple[int, int]) -> tuple[int, int, int, int]:
    """The square around a box, moved inside the image where it would stick out."""
    side = min(max(2, round(CHIP_MARGIN * max(box[2] - box[0], box[3] - box[1]))), *image_size)
    left, top = (min(max(0, round((box[i] + box[i + 2] - side) / 2)), image_size[i] - side) for i in (0, 1))
    return left, top, left + side, top + side

"""Images with masks of their salient objects."""

import unicodedata
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..files import data_folder
from ..images import image_files, open_image, to_array, white_level
from .file_set import Arrays, FileSet, decode_all, refuse_shared
from .loading import Scenes
from .module import Split
from .splits import duplicate_pairs

BENCHMARKS = ("ECSSD", "DUTS-TE")
# The end of a sub-folder's name, in lower case, says what it holds.
IMAGE_FOLDERS, MASK_FOLDERS = ("image", "images", "imgs"), ("mask", "masks", "gt")
Pair = tuple[Path, Path]


class MaskFiles(FileSet):
    """A saliency set names its `folder` under SPILAB_DATA, which holds a folder of images and one of masks.

    Args:
        test_set: ECSSD, DUTS-TE or a folder laid out in the same way. None holds out `test_fraction` of the images.
        batch_size: Samples a step on each device.
    """

    layout = "The layout is images/<name>.jpg beside masks/<name>.png, with white objects."

    def __init__(self, test_set: str | None = None, batch_size: int = 32, **kwargs: Any) -> None:
        super().__init__(batch_size=batch_size, **kwargs)
        self.test_root = None
        if test_set is not None:
            self.test_fraction = 0.0
            named = test_set in BENCHMARKS
            self.test_root = data_folder() / test_set if named else self.remember_path("test_set", test_set)

    def load(self, split: Split) -> Scenes:
        chosen: Any = slice(None)
        if split == "test" and self.test_root:
            if not (pairs := paired_files(self.test_root)):
                raise FileNotFoundError(
                    f"no test images in {self.test_root}. {self.layout} "
                    f"test_set takes {', '.join(BENCHMARKS)} or a folder"
                )
            arrays = self._decode(self.test_root, pairs)
        else:
            arrays, splits = self._own
            chosen = self._members(splits, split)
        return Scenes(torch.from_numpy(arrays["images"][chosen]), torch.from_numpy(arrays["masks"][chosen]))

    @cached_property
    def _own(self) -> tuple[Arrays, np.ndarray]:
        if self.test_root:
            refuse_shared([self.root], [self.test_root])
        pairs = self._found(lambda: paired_files(self.root))
        arrays = self._decode(self.root, pairs)
        return arrays, self._split([str(image.relative_to(self.root)) for image, _ in pairs], arrays["duplicates"])

    def _decode(self, root: Path, pairs: list[Pair]) -> Arrays:
        def decode(_folder: Path) -> Arrays:
            whites = white_level(image for image, _ in pairs), white_level(mask for _, mask in pairs)
            decoded = decode_all(lambda pair: self._decode_pair(pair, whites), pairs)
            images, masks = (np.stack(arrays) for arrays in zip(*decoded, strict=True))
            return {"images": images, "masks": masks, "duplicates": duplicate_pairs(images, self.duplicate_correlation)}

        return self._cached((root, self.size), [file for pair in pairs for file in pair], decode)[0]

    def _decode_pair(self, pair: Pair, whites: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        image, mask = open_image(pair[0], self.channels, whites[0]), open_image(pair[1], 3, whites[1])
        if mask.size != image.size:
            raise ValueError(
                f"the mask {pair[1]} is {mask.width}x{mask.height}, but its image is {image.width}x{image.height}"
            )
        # Objects may be white, coloured or labelled 1: they are what is over half as bright as the brightest.
        values = np.asarray(mask).transpose(2, 0, 1).copy().max(0)
        objects = Image.fromarray(values > values.max() / 2).convert("L")
        return to_array(image, self.size), (to_array(objects, self.size) > 127) * np.uint8(255)


def paired_files(root: Path) -> list[Pair]:
    """Each image with the mask of the same name."""
    images, masks = (_by_name(root, endings) for endings in (IMAGE_FOLDERS, MASK_FOLDERS))
    if missing := [image for name, image in images.items() if name not in masks]:
        others = f", nor have {len(missing) - 1} other images" if len(missing) > 1 else ""
        raise ValueError(f"{missing[0]} has no mask of the same name{others}")
    return [(image, masks[name]) for name, image in images.items()]


def _by_name(root: Path, endings: tuple[str, ...]) -> dict[str, Path]:
    folders = [path for path in root.glob("[!.]*") if path.is_dir() and path.name.lower().endswith(endings)]
    if len(folders) > 1:
        raise ValueError(f"both {min(folders)} and {max(folders)} could be meant: keep one in {root}")
    named: dict[str, Path] = {}
    # Where a mask is there twice, the lossless copy counts.
    for file in sorted(image_files(folders[0]) if folders else [], key=lambda file: file.suffix.lower() != ".png"):
        name = unicodedata.normalize("NFC", file.relative_to(folders[0]).with_suffix("").as_posix())
        if named.setdefault(name, file) != file and endings == IMAGE_FOLDERS:
            raise ValueError(f"{named[name]} and {file} have one name, so their masks cannot be told apart")
    return dict(sorted(named.items()))

"""Photographs at their own resolution, for super-resolution."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..files import data_folder
from ..images import image_files, open_image, to_array, white_level
from ..physics import Optics
from ..physics.numerics import Size
from ..physics.randomness import derive_seed
from .batch import Batch
from .file_set import Arrays, FileSet, decode_all, refuse_shared
from .levels import DEGRADATIONS, SHARP_SHARE, Degradation, Level, degraded
from .loading import Batched, Samples
from .module import Split
from .splits import duplicate_pairs

# Where each benchmark may be under SPILAB_DATA.
BENCHMARKS = {"Set5": ["Set5"], "Set14": ["Set14"], "BSD100": ["BSD100", "B100", "BSDS500/data/images/val"]}
ORIGINALS = ("HR", "original", "GTmod12", "image_SRF_4")  # sub-folders in the usual downloads, beside reduced copies
SMALLEST_PX = 32


@dataclass
class Fields(Batched):
    """Pictures cut or extended to the camera's field, never resized. Only the pixels that are cut out are read.

    A smaller picture is mirrored outwards, so that the field is as bright, and its readings as noisy, as a full one.
    The target is the picture's own place in the field: (top, left, height, width).
    """

    files: list[Path]  # .npy, (channel, H, W)
    size: tuple[int, int]

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        return self._field(index, None)

    def batch(self, indices: Tensor, seed: int | None) -> tuple[Tensor, Tensor]:
        generator = None if seed is None else np.random.default_rng(seed)
        fields, places = zip(*(self._field(index, generator) for index in indices.tolist()), strict=True)
        return torch.stack(fields), torch.stack(places)

    def _field(self, index: int, generator: np.random.Generator | None) -> tuple[Tensor, Tensor]:
        """Centred; or, with a generator, placed, turned and mirrored at random."""
        picture = np.load(self.files[index], mmap_mode="r")
        if generator is not None:
            turned, down, across = generator.integers(2, size=3)
            picture = (picture.mT if turned else picture)[:, :: 1 - 2 * down, :: 1 - 2 * across]
        spare = np.abs(np.subtract(picture.shape[1:], self.size))
        offset = spare // 2 if generator is None else generator.integers(spare + 1)
        sides = np.minimum(picture.shape[1:], self.size)
        start = np.where(sides < self.size, offset, 0)
        (top, left), (bottom, right) = offset - start, offset - start + sides
        margins = [(0, 0), *zip(start, self.size - sides - start, strict=True)]
        field = np.pad(np.ascontiguousarray(picture[:, top:bottom, left:right]), margins, "symmetric")
        return torch.from_numpy(field), torch.tensor([*start, *sides])


class PhotoFiles(FileSet):
    """A super-resolution set implements `find`, and names its `folder` under SPILAB_DATA and its `layout`.

    Args:
        size: Side of the field in scene pixels, or (height, width).
        scale: Scene pixels along the side of one pattern pixel.
        level: The degradations, in each part of `camera` that is left unset. Blind draws them all anew for each sample.
        only: Keep just these of the level's degradations.
        without: Leave these out.
        test_set: Set5, Set14, BSD100 or a folder of images. None holds out `test_fraction` of the images.
        batch_size: Fields a step on each device.
    """

    def __init__(
        self,
        size: Size = 512,
        scale: int = 4,
        level: Level = "blind",
        only: Degradation | list[Degradation] | None = None,
        without: Degradation | list[Degradation] | None = None,
        test_set: str | None = None,
        batch_size: int = 4,
        **kwargs: Any,
    ) -> None:
        super().__init__(size=size, batch_size=batch_size, **kwargs)
        if scale < 1:
            raise ValueError(f"scale must be at least 1; got {scale}")
        kept, dropped = ({names} if isinstance(names, str) else set(names or ()) for names in (only, without))
        if unknown := (kept | dropped) - set(DEGRADATIONS):
            raise ValueError(f"the degradations are {', '.join(DEGRADATIONS)}; got {min(unknown)!r}")
        self.scale, self.test_set = scale, test_set
        own_optics = self.camera.optics
        self.camera = degraded(self.camera, scale, level, (kept or set(DEGRADATIONS)) - dropped)
        self._sharp_share = SHARP_SHARE if level == "blind" and not own_optics else 0
        if test_set is not None:
            self.test_fraction = 0.0
            if test_set not in BENCHMARKS:
                self.test_set = str(self.remember_path("test_set", test_set))

    def on_after_batch_transfer(self, batch: Samples, dataloader_idx: int = 0) -> Batch:
        ready = super().on_after_batch_transfer(batch)
        if isinstance(batch.seeds, int) and derive_seed(batch.seeds, "sharp") < self._sharp_share * 2**32:
            return replace(ready, camera=replace(self.camera, optics=Optics(self.scale)))
        return ready

    @abstractmethod
    def find(self) -> list[Path]:
        """Every full-resolution image under `self.root`."""

    def load(self, split: Split) -> Fields:
        if split == "test" and self.test_set:
            return Fields(self._decode(self.test_set, self._test_files)[0], self.size)
        files = self._found(self.find)
        if self.test_set and self.test_set not in BENCHMARKS:
            refuse_shared(files, self._test_files)
        decoded, duplicates = self._decode(self.root, files)
        splits = self._split([file.relative_to(self.root).as_posix() for file in files], duplicates)
        return Fields([decoded[index] for index in np.flatnonzero(self._members(splits, split))], self.size)

    @cached_property
    def _test_files(self) -> list[Path]:
        name = str(self.test_set)
        folders = [data_folder() / place for place in BENCHMARKS[name]] if name in BENCHMARKS else [Path(name)]
        for folder in folders:
            folder = next((folder / inner for inner in ORIGINALS if (folder / inner).is_dir()), folder)
            files = image_files(folder)
            if files := [file for file in files if file.stem.endswith("_HR")] if "SRF" in folder.name else files:
                return files
        raise FileNotFoundError(f"no test images in {folders[0]}: test_set takes {', '.join(BENCHMARKS)} or a folder")

    def _decode(self, name: str | Path, files: Sequence[Path]) -> tuple[list[Path], np.ndarray]:
        """Each picture's cached array, and the pairs of duplicates."""

        def decode(folder: Path) -> Arrays:
            white = white_level(files)

            def store(number: int) -> np.ndarray:
                image = open_image(files[number], self.channels, white)
                if min(image.size) < SMALLEST_PX:
                    raise ValueError(
                        f"{files[number]} is {image.width}x{image.height}: the least side is {SMALLEST_PX}"
                    )
                np.save(folder / f"{number}.npy", np.ascontiguousarray(to_array(image, image.size[::-1])))
                return to_array(image, (32, 32))

            thumbnails = np.stack(decode_all(store, range(len(files))))
            return {"duplicates": duplicate_pairs(thumbnails, self.duplicate_correlation)}

        arrays, folder = self._cached(name, files, decode)
        return [folder / f"{number}.npy" for number in range(len(files))], arrays["duplicates"]

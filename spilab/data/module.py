"""The DataModule that owns the world: scenes, and the camera that looks at them."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Literal

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from ..config import Configurable, describe
from ..physics import Camera
from ..physics.numerics import Size, height_width, resize
from ..physics.randomness import derive_seed
from .augment import BATCHED_UP_TO_PX, Augment, is_masks
from .batch import Batch
from .loading import Batches, Request, Samples, Shards
from .streams import StreamTest

Split = Literal["train", "val", "test"]


class SceneDataModule(LightningDataModule, Configurable, ABC):
    """Simulates measurements on the fly. A data set implements `load` and, for classification, `classes`.

    Args:
        size: Side of the scenes in pixels, or (height, width). Images of another size are resized.
        camera: Turbulence, motion, optics, noise and acquisition scheme. None is an ideal differential camera.
        augment: Random changes to the training scenes.
        batch_size: Samples a step on each device.
        val_fraction: Share of the training set that is held out for validation.
        workers: Loader processes on each device.
        stream: Also score classifiers on a stream of moving objects.
    """

    channels = 1

    def __init__(
        self,
        size: Size = 28,
        camera: Camera | None = None,
        augment: Augment | None = None,
        batch_size: int = 128,
        val_fraction: float = 0.1,
        workers: int = 0,
        stream: StreamTest | None = None,
    ) -> None:
        super().__init__()
        if batch_size < 1 or workers < 0:
            raise ValueError(f"batch_size must be at least 1 and workers at least 0; got {batch_size} and {workers}")
        if not 0 <= val_fraction < 1:
            raise ValueError(f"val_fraction must be at least 0 and below 1; got {val_fraction}")
        self.size, self.camera, self.augment = height_width(size), camera or Camera(), augment
        self.batch_size, self.val_fraction, self.workers = batch_size, val_fraction, workers
        self.stream = stream
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0))  # where seed_everything leaves it
        self._datasets: dict[Split, Any] = {}

    @abstractmethod
    def load(self, split: Split) -> Dataset[Any]:
        """`Scenes`, or any data set of (image, target) with images (channel, H, W), uint8 or floats in [0, 1]."""

    def dataset(self, split: Split) -> Any:
        if split not in self._datasets:
            self._datasets[split] = self.load(split)
        return self._datasets[split]

    def examples(self, split: Split, count: int) -> Batch:
        """Up to `count` scenes from all over a split, not augmented."""
        dataset = self.dataset(split)
        indices = torch.linspace(0, len(dataset) - 1, min(count, len(dataset)), dtype=torch.float64).round().long()
        return self.on_after_batch_transfer(Batches(dataset, None, 0)[Request(indices, 0)])

    def remember_path(self, argument: str, path: str) -> Path:
        """The absolute path, with which a checkpoint finds the data from any working folder."""
        absolute = Path(path).expanduser().absolute()
        self.arguments[argument] = str(absolute)
        return absolute

    def meet(self, task: Any) -> None:
        """Called with the task before each stage."""

    def trained_camera(self, task: Any) -> dict[str, Any]:
        """What a checkpoint records of the light and the rates that the task is about to train with."""
        return {
            name: describe(getattr(self.camera, name)) for name in ("illumination", "sampling_rate", "random_start")
        }

    @property
    def shown_split(self) -> Split:
        """Where a report's pictures come from."""
        return "val" if self.val_fraction else "train"

    def train_dataloader(self) -> DataLoader[Samples]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[Samples] | list[Any]:
        return self._loader("val") if self.val_fraction else []

    def test_dataloader(self) -> DataLoader[Samples]:
        return self._loader("test")

    def predict_dataloader(self) -> DataLoader[Samples]:
        return self._loader("test")

    def _loader(self, split: Split) -> DataLoader[Samples]:
        dataset, trainer = self.dataset(split), self.trainer
        rank, ranks = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        if len(dataset) < ranks:
            raise ValueError(f"the {split} split has {len(dataset)} samples, and needs at least one for each device")
        if split == "train":
            batches = Batches(dataset, self.augment, None)
            shards = Shards(len(dataset), self.batch_size, self.seed, rank, ranks, self._epoch)
        else:
            batches = Batches(dataset, None, derive_seed(self.seed, split))
            shards = Shards(len(dataset), self.batch_size, self.seed, rank, ranks, None)
        return DataLoader(
            batches,
            batch_size=None,
            sampler=shards,
            num_workers=self.workers,
            persistent_workers=self.workers > 0,
            pin_memory=bool(trainer and trainer.strategy.root_device.type == "cuda"),
            generator=torch.Generator(),  # or each pass would draw from the global one, and shift dropout's draws
        )

    def _epoch(self) -> int:
        # `current_epoch` is one behind when a resumed run builds its loader.
        return self.trainer.fit_loop.epoch_progress.current.processed if self.trainer else 0  # type: ignore[attr-defined]

    def on_after_batch_transfer(self, batch: Samples, dataloader_idx: int = 0) -> Batch:
        scenes, targets = _as_floats(batch.images), batch.targets
        targets = _as_floats(targets) if is_masks(targets) else targets
        if self.augment and isinstance(batch.seeds, int) and max(scenes.shape[2:]) <= BATCHED_UP_TO_PX:
            scenes, targets = self.augment.batched(scenes, targets, derive_seed(batch.seeds, "augment"))
        targets = resize(targets, self.size) if is_masks(targets) else targets
        return Batch(resize(scenes, self.size), targets, batch.indices, self.camera, batch.seeds)


def _as_floats(images: torch.Tensor) -> torch.Tensor:
    return images / 255 if images.dtype == torch.uint8 else images.float() if images.dtype == torch.bool else images

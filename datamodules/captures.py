"""Labelled captures from a real bench."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spilab.data import Batch, SceneDataModule, Scenes, Split
from spilab.data.loading import Samples
from spilab.data.splits import hold_out
from spilab.images import is_hidden
from spilab.lab.checking import check
from spilab.lab.manifest import read_manifest
from spilab.lab.predictor import Predictor
from spilab.lab.reading import read_recording
from spilab.physics import Camera, Measurement, Patterns
from spilab.reconstruct import dgi


@dataclass
class RecordedBatch(Batch):
    """Its `scenes` are the readings (batch, frames), so that Mixup blends them as it would blend the light."""

    predictor: Predictor
    gain: Tensor

    def measure(self, patterns: Patterns) -> Measurement:
        measurement = self.predictor.sequence.measurement(self.scenes.flatten(1), self.predictor.dark)
        return self.predictor.calibrated(measurement, self.gain)

    def pictures(self, patterns: Patterns) -> tuple[Tensor, Tensor]:
        measurement = self.measure(patterns)
        images = dgi(patterns, measurement.coefficients, mask=measurement.mask)
        return (images / images.amax((1, 2, 3), keepdim=True).clamp(min=1e-30),) * 2


class Captures(SceneDataModule):
    """<root>/<class>/<capture file>. A file holds one or more sequences, which stay on one side of every split.

    The patterns cannot be trained. All files must come from one bench setting: the gain is estimated once.

    Args:
        root: The folder of class folders.
        classes: The model's classes, in its order. None is the folders' names, sorted, or a checkpoint's classes.
        manifest: Of the exported patterns. None is <root>/manifest.json.
        column: The readings' column or variable, where a file has several.
        dark: The reading without light, if no frame gives it.
        test_fraction: Share of each class's files that is held out for the test. 1 tests on all.
        split_seed: Chooses the split.
    """

    def __init__(
        self,
        root: str,
        classes: list[str] | None = None,
        manifest: str | None = None,
        column: str | None = None,
        dark: float | None = None,
        test_fraction: float = 0.2,
        split_seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not 0 < test_fraction <= 1:
            raise ValueError(f"test_fraction must be above 0 and at most 1; got {test_fraction}")
        self.root, self.column, self.dark = self.remember_path("root", root), column, dark
        self.sequence = read_manifest(self.remember_path("manifest", manifest) if manifest else self.root)
        self.test_fraction, self.split_seed = test_fraction, split_seed
        # What was simulated in training has happened for real here.
        self.size, self.augment, self.stream = self.sequence.patterns.size, None, None
        self.camera = Camera(scheme=self.sequence.scheme)  # type: ignore[arg-type]
        self.channels = 3 if hasattr(self.sequence.patterns, "mosaic") else 1
        self._predictor: Predictor | None = None
        found = sorted({file.parent.name for file in self._files})
        self.classes = classes or found
        self._folders = [re.sub(r'[/\\:*?"<>|]', "_", name) if name not in found else name for name in self.classes]
        if unknown := set(found) - set(self._folders):
            raise ValueError(f"the folder {self.root / min(unknown)} is none of the classes {', '.join(self._folders)}")

    @cached_property
    def _files(self) -> list[Path]:
        found = (
            path for path in self.root.glob("*/*") if path.is_file() and not is_hidden(path.relative_to(self.root))
        )
        if not (files := sorted(path for path in found if path.suffix.lower() not in (".png", ".bmp", ".json"))):
            raise FileNotFoundError(
                f"no captures in {self.root}. The layout is one folder for each class, holding its files"
            )
        return files

    def meet(self, task: Any) -> None:
        task.patterns.requires_grad_(False)
        task.scheme = task.scheme or self.sequence.scheme
        modes = {module: module.training for module in task.modules()}  # a predictor sets evaluation mode
        self._predictor = Predictor(task, self.sequence, dark=self.dark)
        split: Split = "test" if self.test_fraction == 1 else "train"
        with torch.no_grad():
            measurement = self._predictor.sequence.measurement(self.dataset(split).images.flatten(1), self.dark)
            gain = self._predictor.estimate_gain(measurement)
        self._gain = gain.flatten().median()
        for module, training in modes.items():
            module.training = training

    def trained_camera(self, task: Any) -> dict[str, Any]:
        return task.trained_camera

    @cached_property
    def _captures(self) -> list[np.ndarray]:
        recordings = (read_recording(file) for file in self._files)
        readings = (each.readings(self.column, len(self.sequence), self.sequence.paired) for each in recordings)
        captures = []
        for file, values in zip(self._files, readings, strict=True):
            checked = check(values, self.sequence)
            captures.append(checked.require(file))
            for fault in checked.faults:
                warnings.warn(f"{file}: {fault} ({fault.outcome})", stacklevel=1)
        return captures

    def load(self, split: Split) -> Scenes:
        labels = np.array([self._folders.index(file.parent.name) for file in self._files])
        names = np.array([file.relative_to(self.root).as_posix() for file in self._files])
        fractions = self.test_fraction, self.val_fraction * (1 - self.test_fraction)
        parts = (
            np.zeros_like(labels) if self.test_fraction == 1 else hold_out(labels, names, fractions, self.split_seed)
        )
        if not len(chosen := np.flatnonzero(np.array(["test", "val", "train"])[parts] == split)):
            raise ValueError(f"the {split} split of {self.root} is empty: add files, or change the fractions")
        readings = np.concatenate([self._captures[number] for number in chosen])
        targets = np.repeat(labels[chosen], [len(self._captures[number]) for number in chosen])
        return Scenes(torch.from_numpy(readings)[:, None, None], torch.from_numpy(targets))

    def on_after_batch_transfer(self, batch: Samples, dataloader_idx: int = 0) -> Batch:
        assert self._predictor is not None
        return RecordedBatch(
            batch.images, batch.targets, batch.indices, self.camera, batch.seeds, self._predictor, self._gain
        )

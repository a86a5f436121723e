"""Whole batches from a data set, in an order that depends only on the seed and the epoch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import Dataset, DistributedSampler, default_collate

from ..physics.randomness import derive_seed
from .augment import BATCHED_UP_TO_PX, Augment


class Batched(Dataset[tuple[Tensor, Tensor]], ABC):
    """A data set that cuts whole batches itself."""

    @abstractmethod
    def batch(self, indices: Tensor, seed: int | None) -> tuple[Tensor, Tensor]:
        """Images and targets. The seed is for random choices in training, and is None in evaluation."""


@dataclass
class Scenes(Batched):
    """A data set in memory: images (n, channel, H, W), uint8 or floats in [0, 1], and their targets.

    Targets of shape (n, 1, H, W) are masks, which augmentation moves with their images.
    """

    images: Tensor
    targets: Tensor

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: Any) -> tuple[Tensor, Tensor]:
        return self.images[index], self.targets[index]

    def batch(self, indices: Tensor, seed: int | None) -> tuple[Tensor, Tensor]:
        return self[indices]


class Request(NamedTuple):
    indices: Tensor
    seed: int


class Samples(NamedTuple):
    images: Tensor
    targets: Tensor
    indices: Tensor
    seeds: int | list[int]


class Shards(DistributedSampler[Any]):
    """One rank's batches. Evaluation shards are not padded, so each sample counts once.

    It derives from DistributedSampler so that Lightning does not wrap it in a padding one.
    """

    def __init__(self, length: int, batch_size: int, seed: int, rank: int, ranks: int, epoch: Callable[[], int] | None):
        self.length, self.batch_size, self.seed, self.rank, self.num_replicas = length, batch_size, seed, rank, ranks
        self.current_epoch, self.shuffle = epoch, epoch is not None

    def _batches(self, order: Tensor) -> list[Tensor]:
        if not self.shuffle:
            mine = order[self.rank :: self.num_replicas]
            return list(mine.split(self.batch_size)) if len(mine) else []
        # Ranks must take equally many steps, and batch norm cannot train on a last batch of one.
        size = min(self.batch_size, self.length // self.num_replicas)
        steps = self.length // (size * self.num_replicas)
        return list(order[: steps * size * self.num_replicas].view(steps, self.num_replicas, size)[:, self.rank])

    def __len__(self) -> int:
        return len(self._batches(torch.arange(self.length)))

    def __iter__(self) -> Iterator[Request]:
        order, epoch = torch.arange(self.length), 0
        if self.current_epoch is not None:
            epoch = self.current_epoch()
            order = torch.randperm(self.length, generator=torch.Generator().manual_seed(derive_seed(self.seed, epoch)))
        for step, indices in enumerate(self._batches(order)):
            yield Request(indices.clone(), derive_seed(self.seed, self.rank, epoch, step))


@dataclass
class Batches(Dataset[Samples]):
    """Answers a `Request` with a whole batch. With an `evaluation_seed`, each sample gets a seed of its own."""

    dataset: Any
    augment: Augment | None
    evaluation_seed: int | None

    def __getitem__(self, request: Request) -> Samples:
        indices = request.indices
        if isinstance(self.dataset, Batched):
            images, targets = self.dataset.batch(indices, request.seed if self.evaluation_seed is None else None)
        else:
            images, targets = default_collate([self.dataset[index] for index in indices.tolist()])
        if self.evaluation_seed is not None:
            return Samples(images, targets, indices, [derive_seed(self.evaluation_seed, i) for i in indices.tolist()])
        if self.augment and max(images.shape[2:]) > BATCHED_UP_TO_PX:
            images, targets = self.augment.one_by_one(images, targets, request.seed)
        return Samples(images, targets, indices, request.seed)

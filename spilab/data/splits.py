"""Splits that keep related images on one side."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from torch.nn import functional as F

from ..physics.randomness import derive_seed


def duplicate_pairs(images: np.ndarray, correlation: float) -> np.ndarray:
    """(2, pairs): images (n, channel, H, W) whose 32 px thumbnails correlate at least this much."""
    parts = (
        F.adaptive_avg_pool2d(part.double(), 32).mean(1).flatten(1) for part in torch.from_numpy(images).split(256)
    )
    thumbnails = torch.cat([F.normalize(part - part.mean(1, keepdim=True), eps=1e-3).float() for part in parts])
    pairs = []
    for start in range(0, len(images), 1024):
        similar = thumbnails[start : start + 1024] @ thumbnails[start:].T >= correlation - 1e-5
        pairs.append(similar.triu(1).nonzero() + start)
    return torch.cat(pairs).T.numpy()


def related_groups(sources: Sequence[str], duplicates: np.ndarray) -> np.ndarray:
    """A label for each image, shared by all that have one source or are linked by duplicates."""
    names, source = np.unique(sources, return_inverse=True)
    links = coo_array((np.ones(duplicates.shape[1]), tuple(source[duplicates])), shape=(len(names), len(names)))
    _, first, group = np.unique(connected_components(links, directed=False)[1], return_index=True, return_inverse=True)
    return names[first][group][source]


def hold_out(labels: np.ndarray, groups: np.ndarray, fractions: Sequence[float], seed: int) -> np.ndarray:
    """Each image's part: i for the share `fractions[i]` of each class, or -1 for the rest. Groups stay whole."""
    names, group = np.unique(groups, return_inverse=True)
    members = np.zeros((len(names), labels.max() + 1))
    np.add.at(members, (group, labels), 1)
    totals = members.sum(0).clip(min=1)
    # Ordered by a hash of the name, so that adding images moves few others.
    order = sorted(range(len(names)), key=lambda g: derive_seed(seed, str(names[g])))
    part = np.full(len(names), -1)
    for number, fraction in enumerate(fractions):
        wanted = (fraction * totals).round().clip(min=fraction > 0)
        left = members[part < 0].sum(0)
        for g in order:
            closer = ((np.abs(wanted - members[g]) - np.abs(wanted)) / totals).sum() < 0
            if part[g] < 0 and closer and (left > members[g])[members[g] > 0].all():
                part[g], wanted, left = number, wanted - members[g], left - members[g]
    return part[group]

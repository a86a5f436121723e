"""Scoring a classifier on a simulated stream of moving objects."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from ..data import SceneDataModule, Split, StreamTest
from ..lab.streaming import StreamClassifier, score_passes
from ..physics import simulate_stream
from ..physics.numerics import no_autocast
from ..physics.randomness import derive_seed

PICTURED_PASSES = 6


def score_stream(
    task: Any, data: SceneDataModule, test: StreamTest, split: Split
) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The scores, and the stream's start for a report."""
    objects, camera = data.examples(split, test.passes), replace(data.camera, motion=test.motion)
    generator = torch.Generator(task.device).manual_seed(derive_seed(data.seed, split, "stream"))
    stream = simulate_stream(objects.scenes.to(task.device), task.patterns, camera, test.spacing_px, generator)
    classifier = StreamClassifier(task, camera.scheme, test.beta)
    with no_autocast(task.device):
        events = classifier.feed(stream.readings) + classifier.flush()
    labels = [task.classes[target] for target in objects.targets]
    shown = stream.passes[:PICTURED_PASSES]
    excerpt = {
        "stream_readings": stream.readings[: shown[-1, 1]].cpu().numpy(),
        "stream_events": np.array(json.dumps([asdict(event) for event in events if event.end <= shown[-1, 1]])),
        "stream_truth": np.array(json.dumps(list(zip(shown.double().mean(1).tolist(), labels, strict=False)))),
    }
    return score_passes(events, stream.passes, labels), excerpt

"""Readings a second through the streaming classifier, on one core. Speed does not depend on the weights."""

import torch
from spilab.datamodules import FashionSample

from spilab.lab.streaming import StreamClassifier
from spilab.physics import Camera, Illumination, Motion, simulate_stream
from spilab.training import Experiment, quieten

from .timing import heading, milliseconds, row

DMD_RATE_HZ = 22727


def run() -> None:
    quieten()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    columns = "recipe", "scheme", "every window", "times the DMD", "passes, chunks of 4,096", "chunks of 16"
    heading("Streaming classification on one core (readings/s)", *columns)
    objects = FashionSample().examples("test", 150).scenes
    for recipe in ("moving-paper", "moving-learned"):
        model = Experiment(["--config", recipe], logger=False, accelerator="cpu").model
        for scheme in ("differential", "raw"):
            camera = Camera(
                motion=Motion(0.21, radius_px=112), illumination=Illumination(ambient=70, hum=30), scheme=scheme
            )
            with torch.no_grad():
                readings = simulate_stream(objects, model.patterns, camera).readings.numpy()
            classifier = StreamClassifier(model, scheme)

            def feed(length: int, classifier: StreamClassifier = classifier, readings: object = readings) -> None:
                for start in range(0, len(readings), length):
                    classifier.feed(readings[start : start + length])

            times = milliseconds(lambda c=classifier, r=readings: c.classify(r), lambda: feed(4096), lambda: feed(16))
            every, *chunked = (1e3 * len(readings) / time for time in times)
            row(recipe, scheme, every, every / DMD_RATE_HZ, *chunked)
    torch.set_num_threads(threads)

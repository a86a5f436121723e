"""The full degradation model of Liu et al.'s Eq. 1, beside computing it as written: one blur for each pattern."""

import torch
from torch.nn import functional as F

from spilab.physics import Blur, Camera, Detector, Draws, Hadamard, Illumination, Optics
from spilab.physics.schemes import SCHEMES

from .timing import heading, milliseconds, row

OPTICS = Optics(illumination_blur=Blur(1.5, 0.8, 30), detection_blur=Blur(1.0))
RANDOM = Optics(illumination_blur=Blur((0.5, 1.5), (0.5, 1.5), (0, 180)), detection_blur=Blur((0.5, 1.0)))
CAMERA = Camera(optics=RANDOM, illumination=Illumination(0.01, 0.02), detector=Detector(100, 0.5))


def as_written(frames: torch.Tensor, scene: torch.Tensor) -> torch.Tensor:
    """Without the noise, and with the frames rendered beforehand. Depthwise is the quickest convolution here."""

    def blur(images: torch.Tensor, settings: Blur) -> torch.Tensor:
        kernel = settings.kernels(Draws(1, scene.device)).expand(64, -1, -1, -1)
        return F.conv2d(images, kernel, padding="same", groups=64)

    parts = frames.unflatten(0, (-1, 1, 64))
    return torch.cat(
        [blur(blur(p, OPTICS.illumination_blur) * scene, OPTICS.detection_blur).sum((0, 2, 3)) for p in parts]
    )


def run() -> None:
    heading("Eq. 1 (ms a scene)", "px", "patterns", "batch", "spilab", "blurring each frame", "speed-up")
    for size, count, batch in ((128, 1024, 64), (128, 1024, 1), (64, 256, 64), (256, 1024, 16)):
        patterns, x = Hadamard(size, count=count), torch.rand(batch, 1, size, size)
        frames = SCHEMES["differential"].frames(patterns)
        clean = Camera(optics=OPTICS)(x[:1], patterns).readings.flatten()
        torch.testing.assert_close(clean, as_written(frames, x[:1]), rtol=1e-4, atol=0.05)
        own, plain = milliseconds(lambda x=x, p=patterns: CAMERA(x, p), lambda x=x, f=frames: as_written(f, x[:1]))
        row(size, count, batch, own / batch, plain, plain * batch / own)

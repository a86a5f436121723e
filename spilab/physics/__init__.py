"""Differentiable single-pixel physics, batched on the scenes' device. It needs torch alone."""

from .camera import Camera, Measurement
from .detector import Detector
from .effects import Exposures, ReadingEffect, SceneEffect
from .illumination import Illumination
from .motion import Motion
from .optics import Blur, Optics
from .patterns import (
    DCT,
    DST,
    Bayer,
    Custom,
    Dense,
    Dithered,
    Fourier,
    Hadamard,
    Learned,
    Patterns,
    RandomBinary,
    Reoriented,
    quadrant_count,
)
from .randomness import Draws, Range
from .screens import phase_screens
from .stream import Stream, simulate_stream
from .turbulence import Turbulence

__all__ = [
    "DCT",
    "DST",
    "Bayer",
    "Blur",
    "Camera",
    "Custom",
    "Dense",
    "Detector",
    "Dithered",
    "Draws",
    "Exposures",
    "Fourier",
    "Hadamard",
    "Illumination",
    "Learned",
    "Measurement",
    "Motion",
    "Optics",
    "Patterns",
    "RandomBinary",
    "Range",
    "ReadingEffect",
    "Reoriented",
    "SceneEffect",
    "Stream",
    "Turbulence",
    "phase_screens",
    "quadrant_count",
    "simulate_stream",
]

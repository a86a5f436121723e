"""Pattern families: linear maps from a scene to signed coefficients."""

from .base import Patterns
from .bayer import Bayer
from .dense import Custom, Dense, RandomBinary
from .dithered import Dithered
from .fourier import Fourier
from .hadamard import Hadamard
from .learned import Learned
from .orders import quadrant_count
from .reoriented import Reoriented
from .sinusoids import DCT, DST

__all__ = [
    "DCT",
    "DST",
    "Bayer",
    "Custom",
    "Dense",
    "Dithered",
    "Fourier",
    "Hadamard",
    "Learned",
    "Patterns",
    "RandomBinary",
    "Reoriented",
    "quadrant_count",
]

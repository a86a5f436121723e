"""The batch type and the base DataModules."""

from .augment import Augment
from .batch import Batch
from .files import Chip, ImageFiles
from .loading import Scenes
from .masks import MaskFiles
from .module import SceneDataModule, Split
from .photos import PhotoFiles
from .streams import StreamTest

__all__ = [
    "Augment",
    "Batch",
    "Chip",
    "ImageFiles",
    "MaskFiles",
    "PhotoFiles",
    "SceneDataModule",
    "Scenes",
    "Split",
    "StreamTest",
]

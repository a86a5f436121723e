"""The batch type and the base DataModules."""

from .augment import Augment
from .batch import Batch
from .files import Chip, ImageFiles
from .loading import Scenes
from .module import SceneDataModule, Split
from .streams import StreamTest

__all__ = ["Augment", "Batch", "Chip", "ImageFiles", "SceneDataModule", "Scenes", "Split", "StreamTest"]

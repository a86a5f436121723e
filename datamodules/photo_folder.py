"""Any folder of photographs, for super-resolution."""

from pathlib import Path

from spilab.data import PhotoFiles
from spilab.images import image_files


class PhotoFolder(PhotoFiles):
    """Every image below the root, at its own resolution."""

    folder = "photos"
    layout = "The layout is any folder of images."

    def find(self) -> list[Path]:
        return image_files(self.root)

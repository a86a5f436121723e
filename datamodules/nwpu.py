"""Objects of NWPU VHR-10 (Cheng, Han, Zhou and Guo, 2014)."""

import re
from pathlib import Path

from spilab.data import Chip, ImageFiles
from spilab.files import data_folder

from .boxes import Box, labelled_chips
from .image_folder import CHIP_NAME, class_folders

CLASSES = (
    *("airplane", "ship", "storage_tank", "baseball_diamond", "tennis_court"),
    *("basketball_court", "ground_track_field", "harbor", "bridge", "vehicle"),
)


class NWPU(ImageFiles):
    """A chip around each object, split by source image. Chips already cut into NWPU-VHR-10-chips are used first."""

    folder = "NWPU VHR-10 dataset"
    layout = (
        "Get NWPU VHR-10 from https://gcheng-nwpu.github.io; the layout is 'NWPU VHR-10 dataset' with "
        "'positive image set/<image>.jpg' and 'ground truth/<image>.txt'."
    )

    def default_root(self) -> Path:
        chips = data_folder() / "NWPU-VHR-10-chips"
        return chips if chips.is_dir() else super().default_root()

    def find(self) -> list[Chip]:
        if (self.root / CLASSES[0]).is_dir():
            return class_folders(self.root, CHIP_NAME)
        return labelled_chips(self.root / "positive image set", self.root / "ground truth", _parse)


def _parse(line: str) -> tuple[str, Box]:
    match = re.fullmatch(r"\((\d+),(\d+)\),\((\d+),(\d+)\),([1-9]|10)", "".join(line.split()))
    if not match:
        raise ValueError("expected (x1,y1),(x2,y2),class with a class from 1 to 10")
    left, top, right, bottom, label = map(int, match.groups())
    return CLASSES[label - 1], (left, top, right, bottom)

"""The Berkeley segmentation images (Martin et al., 2001; Arbelaez et al., 2011)."""

from pathlib import Path

from spilab.data import PhotoFiles
from spilab.images import image_files

IN_SET5 = "302003"


class BSDS500(PhotoFiles):
    """The training folder alone: the validation folder is the BSD100 benchmark."""

    folder = "BSDS500"
    layout = "The layout is BSDS500/data/images/train/<image>.jpg."

    def find(self) -> list[Path]:
        return [file for file in image_files(self.root / "data" / "images" / "train") if file.stem != IN_SET5]

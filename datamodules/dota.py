"""Objects of DOTA (Xia et al., 2018), optionally mixed with those of PASCAL VOC (Everingham et al., 2010)."""

import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from spilab.data import Chip, ImageFiles
from spilab.files import data_folder
from spilab.images import is_hidden

from .boxes import Box, labelled_chips


class DOTA(ImageFiles):
    """A chip around each object that is not marked difficult, split by source image.

    Args:
        voc: Also take the objects of this VOC folder, such as VOCdevkit/VOC2007; relative to SPILAB_DATA.
        categories: Keep only these classes. VOC's are named like voc-cat.
    """

    folder = "DOTA"
    layout = (
        "Get it from https://captain-whu.github.io/DOTA; the layout is DOTA/images/<image>.png and "
        "DOTA/labelTxt/<image>.txt, directly or inside train and val."
    )

    def __init__(self, voc: str | None = None, categories: list[str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.voc, self.categories = voc, categories

    def find(self) -> list[Chip]:
        parts = [part for part in (self.root, self.root / "train", self.root / "val") if (part / "labelTxt").is_dir()]
        chips = [chip for part in parts for chip in labelled_chips(part / "images", part / "labelTxt", _parse)]
        if chips and self.voc:
            chips += _voc_chips(data_folder() / Path(self.voc).expanduser())
        if chips and self.categories:
            present = {chip.label for chip in chips}
            if unknown := sorted(set(self.categories) - present):
                raise ValueError(f"categories must be among {', '.join(sorted(present))}; got {', '.join(unknown)}")
            chips = [chip for chip in chips if chip.label in self.categories]
        return chips


def _parse(line: str) -> tuple[str, Box] | None:
    if line.startswith(("imagesource:", "gsd:", "acquisition dates:")):
        return None
    fields = line.split()
    if len(fields) not in (9, 10) or not all(math.isfinite(float(field)) for field in fields[:8]):
        raise ValueError("expected four corners, a class and a difficulty")
    xs, ys = ([float(field) for field in fields[start:8:2]] for start in (0, 1))
    return (fields[8], (min(xs), min(ys), max(xs), max(ys))) if fields[9:] in ([], ["0"]) else None


def _voc_chips(root: Path) -> list[Chip]:
    files = sorted(path for path in (root / "Annotations").glob("*.xml") if not is_hidden(Path(path.name)))
    if not files:
        raise FileNotFoundError(
            f"no VOC data in {root}. Get it from http://host.robots.ox.ac.uk/pascal/VOC; "
            "the layout is Annotations/<image>.xml and JPEGImages/<image>.jpg."
        )
    chips = []
    for path in files:
        try:
            for item in ElementTree.parse(path).findall("object"):
                left, top, right, bottom = (
                    float(item.findtext(f"bndbox/{k}", "")) for k in ("xmin", "ymin", "xmax", "ymax")
                )
                if item.findtext("difficult", "0").strip() == "0":
                    image, label = root / "JPEGImages" / f"{path.stem}.jpg", f"voc-{item.findtext('name', '').strip()}"
                    chips.append(Chip(image, label, f"voc-{path.stem}", (left, top, right, bottom)))
        except (ElementTree.ParseError, ValueError) as error:
            raise ValueError(f"{path} is not a VOC annotation: {error}") from error
    return chips

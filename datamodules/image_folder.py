"""Any folder of class folders."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from spilab.data import Chip, ImageFiles
from spilab.images import image_files, is_hidden

CHIP_NAME = r"(.*\d.*)_\d+"


class ImageFolder(ImageFiles):
    """<root>/<class>/<image>, such as RESISC45 or your own pictures.

    Args:
        source_pattern: A regular expression for file names without their suffix, whose first group names the picture
            that a chip was cut from. By default 012_03.jpg and 012_04.jpg share the source 012. None turns this off.
    """

    folder = "images"
    layout = "The layout is one folder for each class, holding its images."

    def __init__(self, source_pattern: str | None = CHIP_NAME, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        try:
            groups = re.compile(source_pattern or CHIP_NAME).groups
        except re.error as error:
            raise ValueError(f"source_pattern is not a regular expression: {error}") from error
        if not groups:
            raise ValueError(f"source_pattern needs a group in parentheses; got {source_pattern!r}")
        self.source_pattern = source_pattern

    def find(self) -> list[Chip]:
        chips = class_folders(self.root, self.source_pattern)
        names = {chip.label.lower() for chip in chips}
        if len(names) == 1 or (
            names and names <= {"train", "training", "val", "valid", "validation", "test", "testing"}
        ):
            raise ValueError(
                f"{self.root} holds {', '.join(sorted(names))}, not class folders: "
                "set data.root to a folder with one folder for each class"
            )
        return chips


def class_folders(root: Path, source_pattern: str | None) -> list[Chip]:
    chips = []
    for folder in sorted((path for path in root.glob("*") if path.is_dir()), key=lambda path: path.name):
        if is_hidden(Path(folder.name)):
            continue
        label = unicodedata.normalize("NFC", folder.name)
        for path in image_files(folder):
            match = source_pattern and re.fullmatch(source_pattern, path.stem)
            is_chip = match and match[1].lower() != folder.name.lower()
            source = match[1] if match and is_chip else f"{label}/{path.relative_to(folder).with_suffix('').as_posix()}"
            chips.append(Chip(path, label, source))
    return chips

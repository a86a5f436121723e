"""Object chips from the text files of detection sets."""

from collections.abc import Callable
from pathlib import Path

from spilab.data import Chip
from spilab.images import image_files

Box = tuple[float, float, float, float]


def labelled_chips(images: Path, labels: Path, parse: Callable[[str], tuple[str, Box] | None]) -> list[Chip]:
    """A chip for each line of <labels>/<image>.txt that `parse` reads. It raises ValueError on a bad line."""
    chips = []
    for image in image_files(images):
        path = labels / f"{image.stem}.txt"
        if not path.is_file():
            raise FileNotFoundError(f"{image} has no label file {path}")
        for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), start=1):
            try:
                found = parse(line.strip()) if line.strip() else None
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}; got {line[:80]!r}") from error
            if found:
                chips.append(Chip(image, found[0], image.stem, found[1]))
    return chips

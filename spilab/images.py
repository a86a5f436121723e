"""Image files as 8-bit arrays."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from .files import atomic_write

SUFFIXES = {".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def image_files(folder: Path) -> list[Path]:
    """All images below a folder, in an order that is the same on every system."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and not path.is_dir())
    visible = (path for path in found if not is_hidden(path.relative_to(folder)))
    return sorted(visible, key=lambda path: unicodedata.normalize("NFC", path.as_posix()))


def white_level(paths: Iterable[Path]) -> int:
    """White in a set's 16-bit grey images. Cameras often fill only 8, 10, 12 or 14 of the bits."""
    brightest = 0
    for path in paths:
        with _opened(path) as image:
            if image.mode.startswith("I"):
                brightest = max(brightest, int(np.asarray(image).max()))
    return next((2**bits - 1 for bits in (8, 10, 12, 14) if brightest < 2**bits), 65535)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"cannot read the image {path}: {error}") from error


def open_image(path: Path, channels: int, white: int | None = None) -> Image.Image:
    """The upright picture in grey or RGB, with transparent parts black and 16 bits scaled to 8."""
    white = white or white_level([path])
    with _opened(path) as file:
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith(("I", "F")):
            image = _to_8_bits(np.asarray(image), 1 if image.mode == "F" else white)
        elif image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
        return image.convert("L" if channels == 1 else "RGB")


def _to_8_bits(values: np.ndarray, white: int) -> Image.Image:
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values run from {values.min()} to {values.max()}, and must lie from 0 to {white}")
    return Image.fromarray((values * (255 / white)).round().astype(np.uint8))


def to_array(image: Image.Image, size: tuple[int, int]) -> np.ndarray:
    """(channel, H, W), squashed to the size."""
    return np.atleast_3d(np.array(image.resize(size[::-1], Image.Resampling.BICUBIC))).transpose(2, 0, 1)


def save_image(path: Path, values: np.ndarray) -> None:
    """Writes (channel, H, W). PNG holds 0 to 1 in 8 bits; .npy, and TIFF for grey, keep the values as float32."""
    kind = path.suffix.lower()
    array = (values[0] if len(values) == 1 else values.transpose(1, 2, 0)).astype(np.float32)
    with atomic_write(path) as file:
        if kind == ".npy":
            np.save(file, array)
        else:
            pixels = array if keeps_values(path, len(values)) else (255 * array.clip(0, 1)).round().astype(np.uint8)
            Image.fromarray(pixels).save(file, "png" if kind == ".png" else "tiff")


def keeps_values(path: Path, channels: int) -> bool:
    return path.suffix.lower() == ".npy" or (path.suffix.lower() != ".png" and channels == 1)

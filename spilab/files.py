"""Where spilab keeps things, and writing them safely."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SPILAB_CACHE") or user_cache_path("spilab")).expanduser()


def data_folder() -> Path:
    return Path(os.environ.get("SPILAB_DATA") or cache_folder() / "data").expanduser()


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def save_figure(path: Path, figure: Any, **options: Any) -> None:
    """Writes a Matplotlib figure in the format that the path's suffix names."""
    with atomic_write(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), **options)


def check_format(path: str | Path, version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(f"{path} has format {version}, and this spilab reads up to {newest}: upgrade spilab")

"""MNIST (LeCun, Cortes and Burges)."""

import gzip
import socket
import zlib
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from filelock import FileLock

from spilab.data import SceneDataModule, Scenes, Split
from spilab.files import cache_folder, data_folder

FILES = [f"{part}-{kind}-ubyte" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]


class MNIST(SceneDataModule):
    """60,000 training and 10,000 test digits of 28 px. Validation is the end of the training set.

    Args:
        root: The folder with the four IDX files, if they are not in their usual place under SPILAB_DATA.
        download: Fetch missing files into spilab's cache.
    """

    folder = "MNIST"
    homepage = "https://github.com/cvdfoundation/mnist"
    classes: ClassVar[list[str]] = [str(digit) for digit in range(10)]

    def __init__(self, root: str | None = None, download: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if root is not None:
            root = self.arguments["root"] = str(Path(root).expanduser().absolute())
        self.root = data_folder() / self.folder if root is None else Path(root)
        self.download = download and root is None

    def load(self, split: Split) -> Scenes:
        images, labels = self.read(test=split == "test")
        if split != "test":
            kept = len(images) - round(self.val_fraction * len(images))
            part = slice(kept) if split == "train" else slice(kept, None)
            images, labels = images[part], labels[part]
        return Scenes(torch.tensor(images)[:, None], torch.tensor(labels).long())

    def read(self, test: bool) -> tuple[np.ndarray, np.ndarray]:
        files = _idx_files(self.root / "raw") or _idx_files(self.root) or self._downloaded()
        images, labels = files[2:] if test else files[:2]
        return _read_idx(images), _read_idx(labels)

    def _downloaded(self) -> list[Path]:
        missing = (
            f"no {self.folder} data in {self.root}. Get it from {self.homepage}, put {', '.join(FILES)} (plain or .gz) "
            f"in {self.folder}/raw, and set SPILAB_DATA to the folder above {self.folder}."
        )
        if not self.download:
            raise FileNotFoundError(missing)
        from torchvision import datasets

        downloads = cache_folder() / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        done = downloads / self.folder / "complete"
        with FileLock(downloads / f"{self.folder}.lock"):
            if not done.exists():
                timeout = socket.getdefaulttimeout()
                socket.setdefaulttimeout(20)
                try:
                    getattr(datasets, self.folder)(str(downloads), download=True)
                except (RuntimeError, OSError) as error:
                    raise FileNotFoundError(f"{missing} Downloading it failed.") from error
                finally:
                    socket.setdefaulttimeout(timeout)
                done.touch()
        return _idx_files(downloads / self.folder / "raw")


def _idx_files(folder: Path) -> list[Path]:
    """All four files, or none. Archives and browsers spell their names in several ways."""
    spellings = ([name, f"{name}.gz", name.replace("-idx", ".idx")] for name in FILES)
    files = [next((folder / name for name in names if (folder / name).is_file()), None) for names in spellings]
    return [] if None in files else [file for file in files if file]


def _read_idx(path: Path) -> np.ndarray:
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
        return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
    except (ValueError, IndexError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is not a whole IDX file: {error}") from error

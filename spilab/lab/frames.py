"""Writing a sequence's frames to disk, in constant memory."""

import itertools
import math
import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from .display import Display, is_binary
from .manifest import write_manifest
from .sequence import Sequence

Format = Literal["bmp", "png", "npy", "mat", "packed"]
CHUNK_BYTES = 2**24
MAT_BYTES = 2**27  # SciPy writes a file at once, so this bounds the memory
LEAST_DITHERED = 4  # mirrors along a macropixel


def export_frames(
    sequence: Sequence, display: Display, folder: Path, kind: Format, load_size: int | None = None
) -> Path:
    """Writes the frames in display order, then the manifest, whose path is returned."""
    shape = (*sequence.frames(0, 1).shape[1:-2], *display.resolution)
    if (len(shape) == 3 or display.bits == 8) and (kind == "packed" or (display.bits == 1 and kind in ("bmp", "png"))):
        raise ValueError("colour frames need --bits 8, and packed frames hold one bit of grey")
    sample = sequence.frames(max(0, min(64, len(sequence)) - 16), 64).numpy()
    dithered = display.bits == 1 and not is_binary(sample)
    if dithered and display.macropixel < min(LEAST_DITHERED, getattr(sequence.patterns, "upsample", LEAST_DITHERED)):
        raise ValueError(f"grey patterns need --bits 8, or a macropixel of at least {LEAST_DITHERED} to be dithered in")
    if kind == "mat":
        load_size = min(load_size or len(sequence), max(4, MAT_BYTES // math.prod(shape)))
    loads = split_loads(sequence, load_size)
    if folder.exists() and any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty, and frames of two exports must not mix: choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    needed = len(sequence) * math.prod(shape) // (8 if display.bits == 1 and kind != "npy" else 1)
    if kind in ("bmp", "npy", "packed") and needed > shutil.disk_usage(folder).free:
        raise OSError(f"the frames take {needed / 2**30:.1f} GiB, more than is free in {folder}: png is smaller")
    names = []
    for number, load in enumerate(loads):
        stem = "frames" if len(loads) == 1 else f"load_{number:0{max(3, len(str(len(loads))))}}"
        names.append(_write_load(sequence, display, load, folder / stem, kind, shape).name)
    listing = [
        {"name": name, "first": load.start, "frames": len(load)} for name, load in zip(names, loads, strict=True)
    ]
    return write_manifest(folder, sequence, asdict(display) | {"format": kind, "dithered": dithered, "loads": listing})


def split_loads(sequence: Sequence, most: int | None) -> list[range]:
    """The longest runs of at most `most` frames that part no pair."""
    open_pairs = sequence.sign.cumsum(0).numpy() if sequence.paired else np.zeros(len(sequence))
    ends, loads = np.flatnonzero(open_pairs == 0) + 1, [range(0)]
    while (start := loads[-1].stop) < len(sequence):
        place = int(np.searchsorted(ends, start + (len(sequence) if most is None else most), "right")) - 1
        if place < 0 or ends[place] <= start:
            raise ValueError(f"a load of {most} frames cannot hold a whole pair of the {sequence.scheme} scheme")
        loads.append(range(start, int(ends[place])))
    return loads[1:]


def _chunks(sequence: Sequence, load: range, shape: tuple[int, ...]) -> Iterator[list[tuple[int, np.ndarray, bool]]]:
    length = max(1, min(256, CHUNK_BYTES // math.prod(shape)))
    for start in load[::length]:
        stop = min(start + length, load.stop)
        complements = (sequence.sign[start:stop] < 0).tolist()
        yield list(zip(range(start, stop), sequence.frames(start, stop).numpy(), complements, strict=True))


def _write_load(
    sequence: Sequence, display: Display, load: range, stem: Path, kind: Format, shape: tuple[int, ...]
) -> Path:
    chunks = _chunks(sequence, load, shape)
    if kind in ("bmp", "png"):

        def save(number: int, frame: np.ndarray, complement: bool) -> None:
            image = _image(display.show(frame, complement), display.bits)
            image.save(stem / f"{number:0{max(6, len(str(len(sequence))))}}.{kind}", compress_level=1)

        stem.mkdir()
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for chunk in chunks:
                list(pool.map(save, *zip(*chunk, strict=True)))
        return stem
    path = stem.with_suffix(".bin" if kind == "packed" else f".{kind}")
    screens = (display.show(frame, complement) for _, frame, complement in itertools.chain.from_iterable(chunks))
    if kind == "mat":
        from scipy.io import savemat

        # MATLAB's own layout: (row, column, [colour,] frame).
        stack = np.empty((*display.resolution, *shape[:-2], len(load)), np.uint8, order="F")
        for number, screen in enumerate(screens):
            stack[..., number] = np.moveaxis(screen, (-2, -1), (0, 1))
        savemat(path, {"frames": stack}, do_compression=True)
        return path
    with path.open("wb") as file:
        if kind == "npy":
            np.lib.format.write_array_header_1_0(
                file, {"descr": "|u1", "fortran_order": False, "shape": (len(load), *shape)}
            )
        for screen in screens:
            file.write((np.packbits(screen, -1) if kind == "packed" else screen).data)
    return path


def _image(screen: np.ndarray, bits: int) -> Image.Image:
    if bits == 1:
        return Image.frombytes("1", screen.shape[::-1], np.packbits(screen, -1).tobytes())
    return Image.fromarray(screen if screen.ndim == 2 else screen.transpose(1, 2, 0))

"""A simulated bench that knows nothing of spilab: it sees only the exported frames."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat


def read_frames(folder):
    """(frames, [colour,] H, W) in [0, 1], in the order that a modulator's loader would take the files."""
    display = json.loads((Path(folder) / "manifest.json").read_text())["display"]
    frames = []
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        if path.suffix in (".png", ".bmp"):
            image = Image.open(path)
            frames.append(np.array(image).transpose(2, 0, 1) if image.mode == "RGB" else np.array(image.convert("L")))
        elif path.suffix == ".npy":
            frames.extend(np.load(path))
        elif path.suffix == ".mat":
            frames.extend(np.moveaxis(loadmat(path)["frames"], (0, 1, -1), (-2, -1, 0)))
        elif path.suffix == ".bin":
            height, width = display["resolution"]
            rows = np.fromfile(path, np.uint8).reshape(-1, height, -(-width // 8))
            frames.extend(255 * np.unpackbits(rows, -1)[..., :width])
    return np.stack(frames) / 255, display


def measure(folder, scenes, gamma=1.0):
    """Readings (scenes, frames) of scenes (n, channel, H, W) that fill the patterns' field. A white pixel gives 1."""
    frames, display = read_frames(folder)
    (top, left), side, (height, width) = display["offset"], display["macropixel"], display["grid"]
    field = frames[..., top : top + side * height, left : left + side * width] ** gamma
    assert field.sum() == (frames**gamma).sum() or np.isclose(field.sum(), (frames**gamma).sum())
    light = field.reshape(len(frames), -1, height, side, width, side).mean((3, 5))
    return np.einsum("fchw,nchw->nf", light, np.asarray(scenes, float))


def oversample(readings, period, rng, lead=0.0, noise=0.0, settling=0.05):
    """A photodiode's trace and a trigger's, with `period` samples an exposure and `lead` exposures of dark first."""
    from scipy.signal import lfilter

    time = np.arange(int((len(readings) + 2 * lead) * period)) / period - lead
    inside = (time >= 0) & (time < len(readings))
    keep = np.exp(-1 / (settling * period))
    signal = lfilter([1 - keep], [1, -keep], np.where(inside, readings[time.astype(int).clip(0, len(readings) - 1)], 0))
    trigger = 3.3 * (inside & (time % 1 < 0.4)) + rng.normal(0, 0.1, len(time))
    return signal + rng.normal(0, noise, len(time)), trigger

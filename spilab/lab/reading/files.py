"""One reader for each kind of file, each on the library made for it."""

import importlib
import math
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from .recording import Recording
from .text import is_text, read_text

MOST_BYTES = 2**31
BINARY = (".bin", ".dat", ".raw", ".f32", ".f64")
PLAUSIBLE = (1e-18, 1e12)  # magnitudes of readings in any unit


def read_recording(path: str | Path, dtype: str | None = None, decimal: str | None = None) -> Recording:
    """Reads text, .npy, .npz, .mat, .tdms, .lvm or headerless binary, whose `dtype` is float64 unless given."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}")
    if not (size := path.stat().st_size):
        raise ValueError(f"{path} is empty")
    _check_size(path, size)
    suffix = path.suffix.lower()
    if suffix in READERS:
        try:
            with warnings.catch_warnings(action="ignore"):
                recording = READERS[suffix](path)
        except (Refused, MemoryError):
            raise
        except Exception as error:  # each library raises its own kinds
            raise ValueError(f"{path} is truncated, or is not a {suffix} file of plain numbers: {error}") from error
    elif dtype or (suffix in BINARY and not is_text(path)):
        recording = _read_binary(path, dtype or {".f32": "float32", ".f64": "float64"}.get(suffix))
    else:
        recording = read_text(path, decimal)
    recording.arrays = {name: a for name, a in recording.arrays.items() if a.dtype.kind in "biuf" and a.size}
    if not recording.arrays:
        raise ValueError(f"{path} holds no real numbers")
    return recording


class Refused(ValueError):
    """Already says what is wrong."""


def _check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise Refused(f"{path} holds {size / 2**30:.1f} GiB, and at most {MOST_BYTES // 2**30} GiB are read: split it")


def _extra(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Refused(f"this file needs {module}: pip install 'spilab[ni]'") from error


def _read_npy(path: Path) -> Recording:
    return Recording(path, {"array": np.array(np.lib.format.open_memmap(path, "r"))})  # mapping checks the length first


def _read_npz(path: Path) -> Recording:
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as arrays:
        return Recording(path, dict(arrays))


def _read_mat(path: Path) -> Recording:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        return _read_mat_73(path)
    _check_size(path, sum(math.prod(shape) for _, shape, _ in whosmat(path)))

    def flattened(variables: dict[str, Any], prefix: str) -> Iterator[tuple[str, np.ndarray]]:
        for name, value in variables.items():
            if isinstance(value, dict):
                yield from flattened(value, f"{prefix}{name}/")
            elif isinstance(value, np.ndarray | int | float) and not name.startswith("__"):
                yield prefix + name, np.asarray(value)

    return Recording(path, dict(flattened(loadmat(path, simplify_cells=True), "")))


def _read_mat_73(path: Path) -> Recording:
    import h5py

    numeric = (b"double", b"single", b"logical", b"int", b"uint")
    with h5py.File(path) as file:
        names: list[str] = []
        file.visit(names.append)
        found = {
            name: file[name] for name in names if not name.startswith("#") and isinstance(file[name], h5py.Dataset)
        }
        found = {
            n: d
            for n, d in found.items()
            if bytes(d.attrs.get("MATLAB_class", b"")).startswith(numeric) and "MATLAB_empty" not in d.attrs
        }
        _check_size(path, sum(dataset.nbytes for dataset in found.values()))
        return Recording(
            path, {name: np.squeeze(dataset[()].T) for name, dataset in found.items()}
        )  # HDF5 has the axes reversed


def _read_tdms(path: Path) -> Recording:
    file = _extra("nptdms").TdmsFile.read(path)
    if file.file_status.incomplete_final_segment:
        raise ValueError("its last segment is incomplete")
    channels = {f"{group.name}/{channel.name}": channel for group in file.groups() for channel in group.channels()}
    steps = {name: channel.properties.get("wf_increment") for name, channel in channels.items()}
    rates = {name: 1 / step for name, step in steps.items() if step}
    return Recording(path, {name: channel[:] for name, channel in channels.items()}, rates)


def _read_lvm(path: Path) -> Recording:
    content = _extra("lvm_read").read(
        str(path), read_from_pickle=False, dump_file=False
    )  # it would run a .pkl beside it
    table = np.concatenate([content[segment]["data"] for segment in range(content["Segments"])])
    columns = zip(content[0]["Channel names"], table.T, strict=False)
    arrays = {name: values for name, values in columns if name not in ("X_Value", "Comment")}
    return Recording(path, arrays, dict.fromkeys(arrays, 1 / content[0]["Delta_X"][0]), is_table=True)


def _read_binary(path: Path, dtype: str | None) -> Recording:
    try:
        kind = np.dtype(dtype or "<f8")
    except TypeError as error:
        raise ValueError(f"--dtype takes a NumPy type such as float32, uint16 or '>f8'; got {dtype!r}") from error
    if kind.kind not in "iuf" or path.stat().st_size % kind.itemsize:
        raise ValueError(f"{path} is not a whole number of {kind} values: it is truncated, or needs another --dtype")
    values = np.fromfile(path, kind)
    # Two float32 values often make a plausible float64; the halves of a float64 seldom make two plausible float32.
    if dtype is None and (not _plausible(values) or (_plausible(halves := values.view("<f4")) and halves[::2].any())):
        raise ValueError(f"{path} does not read as float64: give its type, such as --dtype float32, int16 or '>f8'")
    return Recording(path, {"array": values})


def _plausible(values: np.ndarray) -> bool:
    sizes = np.abs(values[:65536])
    with np.errstate(invalid="ignore"):
        return bool(((sizes == 0) | ((sizes > PLAUSIBLE[0]) & (sizes < PLAUSIBLE[1]))).mean() > 0.99)


READERS = {".npy": _read_npy, ".npz": _read_npz, ".mat": _read_mat, ".tdms": _read_tdms, ".lvm": _read_lvm}

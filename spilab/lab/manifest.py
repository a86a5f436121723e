"""manifest.json and patterns.npz: all that is needed to read the captures of an exported sequence."""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

from .. import physics
from ..files import atomic_write, check_format, write_text
from ..physics import Custom, Patterns
from .sequence import Sequence

FORMAT_VERSION = 1
NAME, VALUES = "manifest.json", "patterns.npz"


def write_manifest(folder: Path, sequence: Sequence, display: dict[str, Any]) -> Path:
    patterns = sequence.patterns
    if not _is_ours(patterns.describe()):  # a lab PC should not need the user's class
        rendered = patterns.render().detach()
        patterns = Custom(rendered)
        patterns.values.copy_(rendered)  # Custom would take patterns without a negative value for frames
    values = {name: tensor.numpy() for name, tensor in patterns.state_dict().items()}
    with atomic_write(folder / VALUES) as file:
        np.savez_compressed(file, **values)
    content = {
        "format_version": FORMAT_VERSION,
        "patterns": patterns.describe(),
        "patterns_shown": sequence.count,
        "scheme": sequence.scheme,
        "references": sequence.references,
        "frames": len(sequence),
        "fingerprint": _fingerprint(sequence, values),
        "display": display,
        "order": {"pattern": sequence.pattern.tolist(), "sign": sequence.sign.tolist()},
    }
    entries = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    write_text(folder / NAME, "{\n" + ",\n".join(entries) + "\n}\n")
    return folder / NAME


def read_manifest(path: str | Path) -> Sequence:
    """`path` is manifest.json, or the folder that holds it."""
    path = Path(path) / NAME if Path(path).is_dir() else Path(path)
    for file in (path, path.with_name(VALUES)):
        if not file.is_file():
            raise FileNotFoundError(f"there is no {file}: `spilab export patterns` writes {NAME} and {VALUES} together")
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) <= FORMAT_VERSION:
            patterns = _build(content["patterns"])
            with path.with_name(VALUES).open("rb") as stored:
                values = dict(np.load(stored))
            patterns.load_state_dict({name: torch.from_numpy(array) for name, array in values.items()})
            sequence = Sequence(patterns, content["scheme"], content["references"], content["patterns_shown"])
            intact = _fingerprint(sequence, values) == content["fingerprint"]
    except (ValueError, KeyError, TypeError, AttributeError, RuntimeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} or its {VALUES} is damaged, or was not written by spilab") from error
    check_format(path, version, FORMAT_VERSION)
    if not intact:
        raise ValueError(f"{path} does not match its fingerprint: it was edited, or {VALUES} is from another export")
    patterns.requires_grad_(False)
    return sequence


def _fingerprint(sequence: Sequence, values: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(repr((sequence.patterns.size, sequence.scheme, sequence.references)).encode())
    for array in (sequence.pattern.numpy(), sequence.sign.numpy(), *(values[name] for name in sorted(values))):
        digest.update(array.tobytes())
    return digest.hexdigest()


def _is_ours(description: Any) -> bool:
    inner = description["init_args"].get("patterns")
    return description["class_path"].startswith("spilab.physics.") and (inner is None or _is_ours(inner))


def _build(description: dict[str, Any]) -> Patterns:
    family, arguments = getattr(physics, description["class_path"].split(".")[2]), dict(description["init_args"])
    if not issubclass(family, Patterns):
        raise TypeError(family)
    if "patterns" in arguments:
        arguments["patterns"] = _build(arguments["patterns"])
    return family(**arguments)


def same_start(shown: Patterns, trained: Patterns, count: int) -> bool:
    """Whether the first `count` patterns of both are the same, as seen by a few random scenes."""
    if (
        shown.size != trained.size
        or count > trained.count
        or isinstance(shown, physics.Bayer) != isinstance(trained, physics.Bayer)
    ):
        return False
    scenes = torch.randn(2, 3, *shown.size, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        difference = shown(scenes)[..., :count] - trained(scenes.to(trained.device)).cpu()[..., :count]
    return bool(difference.abs().max() < 1e-3 * shown.pixels**0.5)

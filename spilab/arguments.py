"""Rewrites a command line into one that the Lightning CLI reads as the user meant it."""

import copy
import inspect
import json
import re
from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any

import yaml
from omegaconf import OmegaConf

from .recipes import load_recipe
from .tasks.checkpoints import read_checkpoint

FROM_DATA = ("classes", "channels", "scale")  # a task's arguments that the DataModule supplies


def prepare(args: Sequence[str]) -> tuple[list[str], dict[str, Any] | None]:
    """The arguments with recipes spelled out and the checkpoint's config first; and that checkpoint."""
    prepared: list[str] = []
    checkpoint, size, wrapped = None, None, False
    for key, value in _pairs(args):
        if value is None:
            prepared.append(key)
            continue
        if key in ("--config", "-c"):
            key, value = "--config", value if "\n" in value else yaml.safe_dump(load_recipe(value))
            recipe = OmegaConf.create(value)
            patterns = OmegaConf.select(recipe, "model.init_args.patterns.init_args")
            size = OmegaConf.to_container(patterns).get("size", size) if patterns else size  # type: ignore[union-attr]
            wrapped = "patterns" in patterns if patterns else wrapped
        elif key in ("--ckpt_path", "--start_from"):
            checkpoint = read_checkpoint(value)
        elif key.startswith(("--model.", "--data.")):
            key = key.replace(".init_args.", ".").removesuffix(".class_path")
            wrapped = "patterns" in value if key == "--model.patterns" else wrapped
            if wrapped and key in ("--model.patterns.rate", "--model.patterns.count"):
                key = key.replace("patterns", "patterns.patterns")  # they belong to the family inside Dithered or Bayer
            # jsonargparse would pass a deep null down as the text "None".
            while re.search(r"^null$|: null\b", value) and key.count(".") > 1:
                key, name = key.rsplit(".", 1)
                value = f"{{{name}: {value}}}"
        prepared.append(f"{key}={value}")
        if key == "--model.patterns" and "${" in str(size) and _needs_size(value):
            # A new class keeps the old one's size, unless that is an interpolation.
            prepared.append(
                f"--config={yaml.safe_dump({'model': {'init_args': {'patterns': {'init_args': {'size': size}}}}})}"
            )
    if checkpoint:
        stored = copy.deepcopy(checkpoint["spilab"]["config"])
        classes = stored["model"]["init_args"].get("classes")
        switch = next((n for n, arg in enumerate(prepared) if re.match(r"--data=.*\bCaptures\b", arg)), None)
        if classes and switch is not None:  # a bench seldom records every class, and folders have no order
            prepared.insert(switch + 1, f"--data.classes={json.dumps(classes)}")
        for name in FROM_DATA:
            stored["model"]["init_args"].pop(name, None)
        prepared.insert(0, f"--config={yaml.safe_dump(stored)}")
    return prepared, checkpoint


def _pairs(args: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    remaining = list(args)
    while remaining:
        key, equals, value = remaining.pop(0).partition("=")
        if not equals and key.startswith("-") and remaining and not re.match(r"--|-[a-z]", remaining[0]):
            yield key, remaining.pop(0)
        else:
            yield key, value if equals else None


def _needs_size(value: str) -> bool:
    """Whether `value` names a pattern family that takes a size, and gives none."""
    try:
        spec = yaml.safe_load(value)
        spec = spec if isinstance(spec, dict) else {"class_path": value}
        name = spec["class_path"]
        family = resolve_name(name if "." in name else f"spilab.physics.{name}")
    except (yaml.YAMLError, KeyError, ImportError, AttributeError, ValueError):
        return False  # not a class, or a mistake that the parser will name
    return "size" in inspect.signature(family.__init__).parameters and "size" not in spec.get("init_args", {})

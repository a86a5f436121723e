"""Objects that remember their arguments, so that a checkpoint can rebuild them without pickle."""

import dataclasses
import inspect
import math
from collections.abc import Mapping
from functools import partial
from os import PathLike, fspath
from typing import Any, Self

MOST_LISTED = 2**20  # values of an array argument


class Configurable:
    """Records the arguments that the outermost constructor was called with, defaults included."""

    arguments: dict[str, Any]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        # Set directly: nn.Module refuses attributes before its own constructor has run.
        self.__dict__["arguments"] = _named_arguments(cls, args, kwargs)
        return self

    def describe(self) -> dict[str, Any]:
        """The `class_path` and `init_args` that build this object again."""
        return {"class_path": class_path(type(self)), "init_args": describe(self.arguments)}


def _named_arguments(cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]  # type: ignore[misc]
    defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
    return defaults | {p.name: value for p, value in zip(parameters, args, strict=False)} | kwargs


def class_path(cls: Any) -> str:
    """The public dotted name of a class: ours go by their package, so that files can move."""
    package = ".".join(cls.__module__.split(".")[:2])
    return f"{package if package.startswith('spilab.') else cls.__module__}.{cls.__qualname__}"


def describe(value: Any) -> Any:
    """`value` as the plain data that a config file would hold for it."""
    if isinstance(value, partial):
        return {"class_path": class_path(value.func), "init_args": describe(value.keywords)}
    if isinstance(value, type):
        return {"class_path": class_path(value)}
    if dataclasses.is_dataclass(value):
        fields = {field.name: describe(getattr(value, field.name)) for field in dataclasses.fields(value)}
        if type(value).__module__.startswith("spilab."):
            return fields
        return {"class_path": class_path(type(value)), "init_args": fields}
    if isinstance(value, Configurable):
        return value.describe()
    if isinstance(value, Mapping):
        return {key: describe(item) for key, item in value.items()}
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist") and math.prod(getattr(value, "shape", ())) <= MOST_LISTED:
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | range):
        return [describe(item) for item in value]
    raise ValueError(
        f"a {type(value).__name__} cannot be written to a checkpoint: pass a class, or a functools.partial of one"
    )

"""A sweep file: W&B's sweep vocabulary over a base recipe."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import yaml

from ..recipes import allow_own_classes, load_recipe, locate, read_yaml

MOST_TRIALS = 100_000
KEYS = (
    "name",
    "description",
    "project",
    "entity",
    "base",
    "method",
    "metric",
    "run_cap",
    "parameters",
    "variants",
    "evaluate",
)
SECTIONS = ("model", "data", "trainer", "seed_everything", "start_from")
DISTRIBUTIONS = ("uniform", "int_uniform", "log_uniform_values", "categorical", "constant")
# Short names, each with the key that it sets and any that it clears.
TRAINING_NAMES = {
    "sampling_rate": ("model.patterns.rate", "model.patterns.count"),
    "measurements": ("model.patterns.count", "model.patterns.rate"),
    "turbulence_layers": ("data.camera.turbulence.layers",),
    "seed": ("seed_everything",),
}
EVALUATION_NAMES = {
    "sampling_rate": ("data.camera.sampling_rate",),
    "turbulence_layers": TRAINING_NAMES["turbulence_layers"],
}
EVALUATION_KEYS = ("data.camera", "data.stream", "data.test_set", "data.level", "data.only", "data.without")
Point = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    """A list of values, or a distribution between `low` and `high`."""

    values: list[Any] | None = None
    distribution: str = "categorical"
    low: float = 0
    high: float = 0

    @classmethod
    def parse(cls, name: str, entry: Any) -> Self:
        keys = set(entry) - {"distribution"} if isinstance(entry, dict) else None
        if keys not in ({"values"}, {"value"}, {"min", "max"}):
            raise ValueError(f"parameter {name} must have `values`, `value`, or `min` and `max`; got {entry}")
        if entry.get("distribution", "uniform") not in DISTRIBUTIONS:
            raise ValueError(
                f"the distribution of {name} must be one of {', '.join(DISTRIBUTIONS)}; got {entry['distribution']}"
            )
        if "min" not in entry:
            values = entry["values"] if "values" in entry else [entry["value"]]
            if not isinstance(values, list) or not values:
                raise ValueError(f"the values of {name} must be a list with at least one item; got {values!r}")
            return cls(list({repr(value): value for value in values}.values()))
        low, high = entry["min"], entry["max"]
        distribution = entry.get("distribution", "int_uniform" if type(low) is type(high) is int else "uniform")
        if not all(isinstance(end, int | float) and math.isfinite(end) for end in (low, high)) or low > high:
            raise ValueError(f"parameter {name} needs numbers with min <= max; got {low!r} and {high!r}")
        if distribution == "log_uniform_values" and low <= 0:
            raise ValueError(f"parameter {name} needs min above 0 for log_uniform_values; got {low}")
        return cls(None, distribution, low, high)

    def grid(self, name: str) -> list[Any] | range:
        if self.values is None and self.distribution != "int_uniform":
            raise ValueError(f"a grid needs `values` for {name}; `min` and `max` need `method: random`")
        return self.values or range(int(self.low), int(self.high) + 1)

    def sample(self, generator: random.Random) -> Any:
        if self.values is not None:
            return generator.choice(self.values)
        if self.distribution == "int_uniform":
            return generator.randint(int(self.low), int(self.high))
        if self.distribution == "log_uniform_values":
            return float(f"{math.exp(generator.uniform(math.log(self.low), math.log(self.high))):.6g}")
        return float(f"{generator.uniform(self.low, self.high):.6g}")


@dataclass(frozen=True)
class Spec:
    path: Path
    name: str
    description: str
    project: str | None
    entity: str | None
    base: str
    method: str
    metric: str
    run_cap: int | None
    parameters: dict[str, Axis]
    variants: dict[str, dict[str, Any]]
    evaluate: dict[str, Axis]

    @classmethod
    def load(cls, name: str) -> Self:
        path = locate(name, sweep=True)
        content = read_yaml(path)
        allow_own_classes(path.parent)
        if unknown := [key for key in content if key not in KEYS]:
            raise ValueError(f"{path} has the unknown key {unknown[0]!r}; a sweep takes {', '.join(KEYS)}")
        if missing := [key for key in ("base", "parameters") if key not in content]:
            raise ValueError(f"{path} needs the key {missing[0]!r}")
        parameters, variants, evaluate, metric = (
            _mapping(content.get(key), key) for key in ("parameters", "variants", "evaluate", "metric")
        )
        named_axis = any(not _is_key(axis) for axis in (*parameters, *evaluate))
        spec = cls(
            path,
            str(content.get("name", path.stem)),
            str(content.get("description", "")),
            content.get("project"),
            content.get("entity"),
            str(content["base"]),
            content.get("method", "grid"),
            str(metric.get("name", "test/accuracy")),
            content.get("run_cap"),
            ({"variant": Axis(list(variants))} if variants and not named_axis else {})
            | {key: Axis.parse(key, entry) for key, entry in parameters.items()},
            {key: _mapping(settings, f"variant {key}") for key, settings in variants.items()},
            {key: Axis.parse(key, entry) for key, entry in evaluate.items()},
        )
        spec._check()
        return spec

    def _check(self) -> None:
        if self.method not in ("grid", "random"):
            raise ValueError(f"method must be grid or random; got {self.method!r}")
        if (self.method == "random" or self.run_cap is not None) and not (
            type(self.run_cap) is int and self.run_cap > 0
        ):
            raise ValueError(f"run_cap, the number of trials, must be a whole number above 0; got {self.run_cap!r}")
        if not self.metric.startswith(("test/", "val/")):
            raise ValueError(f"the metric's name must start with test/ or val/; got {self.metric!r}")
        if {"sampling_rate", "measurements"} <= self.parameters.keys():
            raise ValueError("parameters take sampling_rate or measurements, not both")
        for key in self._keys(self.parameters):
            if key != "base" and not _is_key(key):
                raise ValueError(
                    f"unknown parameter {key!r}: use {', '.join(TRAINING_NAMES)}, or a dotted key under model, data "
                    "or trainer"
                )
        for key in self._keys(self.evaluate):
            if key not in EVALUATION_NAMES and not key.startswith(EVALUATION_KEYS):
                raise ValueError(
                    f"cannot evaluate over {key!r}: use {', '.join(EVALUATION_NAMES)}, or a key under "
                    f"{', '.join(EVALUATION_KEYS)}"
                )
        trials = self.run_cap or math.inf
        if self.method == "grid":
            trials = min(trials, _combinations(self.parameters))
        if (rows := trials * _combinations(self.evaluate)) > MOST_TRIALS:
            raise ValueError(
                f"{self.path} has {rows:,} trials and evaluations, and at most {MOST_TRIALS:,} are allowed"
            )

    def _keys(self, axes: dict[str, Axis]) -> Iterator[str]:
        """Every key that these axes set, directly or through the variants that they name."""
        for name, axis in axes.items():
            named = [value for value in axis.values or [] if isinstance(value, str) and value in self.variants]
            if _is_key(name) or (not named and name != "variant"):
                yield name
            elif unknown := [value for value in axis.values or [None] if value not in named]:
                raise ValueError(
                    f"{name} must name the sweep's `variants` ({', '.join(self.variants)}); got {unknown[0]!r}"
                )
            else:
                yield from (key for value in named for key in self.variants[value])

    def _varied(self) -> set[str]:
        varied = {name: axis for name, axis in self.parameters.items() if axis.values is None or len(axis.values) > 1}
        return {_short(key) for name in self._keys(varied) for key in TRAINING_NAMES.get(name, (name,))}

    def _settings(self, point: Point) -> list[Point]:
        """What a point sets, in order: its variants, then its plain values."""
        plain = {name: value for name, value in point.items() if _is_key(name)}
        return [*(self.variants[value] for name, value in point.items() if name not in plain), plain]

    def only(self, choice: str) -> Self:
        """The part of the sweep where an axis has some of its values, given as AXIS=VALUE or AXIS=VALUE|VALUE."""
        name, _, wanted = choice.partition("=")
        if name not in self.parameters:
            raise ValueError(f"--only takes one of the parameters {', '.join(self.parameters)}; got {name!r}")
        values = {str(value): value for value in self.parameters[name].grid(name)}
        if unknown := [text for text in wanted.split("|") if text not in values]:
            raise ValueError(f"{name} has the values {' | '.join(values)}; got {unknown[0]!r}")
        return replace(self, parameters=self.parameters | {name: Axis([values[text] for text in wanted.split("|")])})

    def at(self, point: Point) -> Self:
        """The one trial with these values, which a W&B agent has chosen."""
        if not isinstance(point, dict) or point.keys() != self.parameters.keys():
            raise ValueError(f"--point must be a JSON object with the keys {', '.join(self.parameters)}; got {point}")
        # W&B hands 1.0 back as 1, and the file's own spelling should label the row.
        known = {
            name: next((v for v in axis.values or [] if v == point[name]), point[name])
            for name, axis in self.parameters.items()
        }
        spec = replace(self, method="grid", parameters={name: Axis([value]) for name, value in known.items()})
        spec._check()
        return spec

    def points(self) -> Iterator[Point]:
        """Each trial's parameter values. Raising a random sweep's `run_cap` keeps its earlier trials."""
        if self.method == "grid":
            return itertools.islice(_grid(self.parameters), self.run_cap)
        return (
            {name: axis.sample(random.Random(f"{name} {trial}")) for name, axis in self.parameters.items()}
            for trial in range(self.run_cap or 0)
        )

    def conditions(self) -> list[Point]:
        """The settings that each trained model is scored under."""
        return list(_grid(self.evaluate))

    def arguments(self, point: Point, overrides: list[str]) -> list[str]:
        """The command line of one trial."""
        if clash := self._varied() & {_short(override) for override in overrides}:
            raise ValueError(
                f"--{min(clash)} is varied by the sweep, and overriding it would mislabel the rows: edit the sweep"
            )
        *variants, plain = self._settings(point)
        base = next((str(variant["base"]) for variant in variants if "base" in variant), self.base)
        arguments = ["--config", yaml.safe_dump(load_recipe(base, self.path.parent))]
        for variant in variants:
            arguments += _options({key: value for key, value in variant.items() if key != "base"}, TRAINING_NAMES)
        return [*arguments, *_options(plain, TRAINING_NAMES), *overrides]

    def evaluation_arguments(self, condition: Point) -> list[str]:
        return [argument for values in self._settings(condition) for argument in _options(values, EVALUATION_NAMES)]


def without_overridden(point: Point, overrides: list[str]) -> Point:
    """The values of a point that the command line leaves in force, and that may therefore label its row."""
    changed = {_short(override) for override in overrides}
    return {
        name: value
        for name, value in point.items()
        if not changed & set(map(_short, TRAINING_NAMES.get(name, (name,))))
    }


def _short(key: str) -> str:
    return key.removeprefix("--").split("=")[0].replace(".init_args.", ".")


def _is_key(name: str) -> bool:
    """Whether an axis sets a config key itself. Any other axis chooses among the sweep's variants."""
    return name in TRAINING_NAMES or name.split(".")[0] in SECTIONS


def _options(values: Point, names: dict[str, tuple[str, ...]]) -> list[str]:
    arguments = []
    for name, value in values.items():
        key, *cleared = names.get(name, (name,))
        text = yaml.safe_dump([value], default_flow_style=True, width=math.inf).strip()[1:-1]
        arguments += [f"--{key}={value if isinstance(value, str) else text}", *(f"--{other}=null" for other in cleared)]
    return arguments


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise ValueError(f"{what} must hold keys and values; got {value!r}")
    return {str(key): item for key, item in (value or {}).items()}


def _combinations(axes: dict[str, Axis]) -> int:
    return math.prod(len(axis.grid(name)) for name, axis in axes.items())


def _grid(axes: dict[str, Axis]) -> Iterator[Point]:
    for values in itertools.product(*(axis.grid(name)[:MOST_TRIALS] for name, axis in axes.items())):
        yield dict(zip(axes, values, strict=True))

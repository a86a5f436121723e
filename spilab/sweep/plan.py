"""From a spec to trials whose configs have all been built and checked."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from ..data import SceneDataModule
from ..physics import Patterns
from ..physics.schemes import SCHEMES
from ..training import Experiment
from .folder import SweepFolder, fingerprint
from .spec import TRAINING_NAMES, Point, Spec, without_overridden


@dataclass(frozen=True)
class Evaluation:
    id: str
    arguments: list[str]
    columns: dict[str, Any]


@dataclass(frozen=True)
class Trial:
    folder: str
    label: str
    config: str  # YAML
    columns: dict[str, Any]
    evaluations: list[Evaluation]
    devices: int

    def listing(self) -> dict[str, Any]:
        """Its entry in sweep.json."""
        evaluations = [{"id": evaluation.id, "columns": evaluation.columns} for evaluation in self.evaluations]
        return {"folder": self.folder, "label": self.label, "evaluations": evaluations}


def plan(spec: Spec, folder: SweepFolder, overrides: list[str]) -> Iterator[Trial]:
    """Builds each trial once, so that a bad value or missing data stops the sweep before any training."""
    splits = ("val",) if spec.metric.startswith("val/") else ("val", "test")
    checked = set()
    for asked in spec.points():
        point = without_overridden(asked, overrides)
        label = ", ".join(f"{axis}={_cell(value)}" for axis, value in point.items())
        try:
            experiment = _build(spec.arguments(asked, overrides))
            if splits == ("val",) and not experiment.datamodule.val_fraction:
                raise ValueError(f"the metric {spec.metric} needs data.val_fraction above 0")
            if spec.metric.split("/", 1)[1] not in experiment.model.scores:
                raise ValueError(
                    f"the metric must be test/ or val/ with one of {', '.join(experiment.model.scores)}; got "
                    f"{spec.metric}"
                )
            devices = str(experiment.config.trainer.devices)
            if devices != "auto" and not (devices.isdecimal() and int(devices)):
                raise ValueError(f"in a sweep, trainer.devices is the number of devices for each trial; got {devices}")
            config = experiment.resolved_config
            text, trained = (
                yaml.safe_dump(config, sort_keys=False),
                _columns(experiment.datamodule, experiment.model.patterns, point),
            )
            evaluations = []
            for condition in spec.conditions():
                arguments = spec.evaluation_arguments(condition)
                data = experiment.data_with(arguments)
                if (files := repr((type(data), data.arguments | {"camera": None}))) not in checked:
                    checked.add(files)
                    for split in ("train", splits[-1]):
                        data.dataset(split)  # type: ignore[arg-type]
                if spec.metric.endswith("pass_accuracy") and not data.stream:
                    raise ValueError(f"the metric {spec.metric} needs data.stream")
                columns = _columns(data, experiment.model.patterns, point | condition)
                columns |= {f"train_{axis}": trained[axis] for axis in condition if axis in trained}
                evaluations.append(Evaluation(fingerprint([arguments, splits]), arguments, columns))
        except ValueError as error:
            raise ValueError(f"trial {label}: {error}" if label else str(error)) from error
        name = folder.trial_name("_".join(str(_cell(value)) for value in point.values()), fingerprint(config))
        yield Trial(name, label or spec.name, text, trained, evaluations, 1 if devices == "auto" else int(devices))


def axes(spec: Spec) -> list[str]:
    """The columns that tell the rows apart."""
    return [f"train_{axis}" if axis in spec.evaluate else axis for axis in spec.parameters] + list(spec.evaluate)


def _build(arguments: list[str]) -> Experiment:
    return Experiment(arguments, save_config=False, logger=False, accelerator="cpu", devices=1, strategy="auto")


def _cell(value: Any) -> Any:
    if isinstance(value, dict) and set(value) == {"class_path"}:
        return value["class_path"]
    return json.dumps(value) if isinstance(value, list | tuple | dict) else value


def _columns(data: SceneDataModule, patterns: Patterns, point: Point) -> dict[str, Any]:
    camera, shown = data.camera, data.camera.shown(patterns, data.size)
    all_exposures = SCHEMES[camera.scheme].count(patterns)
    columns = {
        "sampling_rate": round(shown / (data.size[0] * data.size[1]), 6),
        "measurements": shown,
        "exposures": all_exposures - (patterns.count - shown) * SCHEMES[camera.scheme].exposures_a_pattern,
        "turbulence_layers": _whole(camera.turbulence.layers) if camera.turbulence else 0,
        "d_over_r0": round(camera.turbulence.d_over_r0, 3) if camera.turbulence else 0,
        "seed": data.seed,
    }
    if camera.sampling_rate is None and (rate := patterns.arguments.get("rate")) and patterns.size == data.size:
        columns["sampling_rate"] = rate
    own = {axis: _cell(value) for axis, value in point.items()}
    return {axis: value for axis, value in own.items() if axis not in TRAINING_NAMES} | columns | own


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else _cell(value)

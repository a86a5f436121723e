"""A sweep on disk.

sweep.json                  the format version, the axes, and the trials that the spec now asks for
<trial>/config.yaml         the resolved config; the folder's name ends with its hash
<trial>/last.ckpt, log.txt
<trial>/training.json       written when training has finished
<trial>/scores/<id>.json    a row of results.csv, with its pictures in <id>.npz
"""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import check_format, write_text
from ..tables import write_csv

FORMAT_VERSION = 1


def fingerprint(value: Any) -> str:
    """A hash that ignores unset keys, so that a library's new option does not make finished trials stale."""
    return hashlib.sha256(json.dumps(_without_unset(value), sort_keys=True, default=str).encode()).hexdigest()[:10]


def _without_unset(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_unset(item) for key, item in value.items() if item is not None}
    return value


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1))


@dataclass(frozen=True)
class Result:
    """One row of results.csv, and the file with its pictures."""

    row: dict[str, Any]
    pictures: Path


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    def manifest(self) -> dict[str, Any]:
        file = self.path / "sweep.json"
        if not file.is_file():
            raise FileNotFoundError(f"{self.path} is not a sweep's folder: it has no sweep.json")
        try:
            manifest = json.loads(file.read_bytes())
            version = manifest["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{file} is damaged, or was not written by spilab") from error
        check_format(self.path, version, FORMAT_VERSION)
        return manifest

    @property
    def summary_due(self) -> Path:
        """Exists while there are results that no W&B summary run has."""
        return self.path / ".summary-due"

    def check_writable(self) -> None:
        """Refuses a folder in which a sweep would overwrite what is not its own."""
        if (self.path / "sweep.json").exists():
            self.manifest()
        elif taken := [name for name in ("results.csv", "report.html") if (self.path / name).exists()]:
            raise ValueError(f"{self.path} already holds a {taken[0]} that no sweep wrote: choose another --out")

    def write_manifest(self, manifest: dict[str, Any], trials: list[dict[str, Any]], add: bool = False) -> None:
        """Lists the trials. With `add`, those of the same sweep that are already listed stay."""
        if add and (self.path / "sweep.json").exists():
            earlier = self.manifest()
            if all(earlier[key] == manifest[key] for key in ("metric", "axes")):
                trials = list({trial["folder"]: trial for trial in earlier["trials"] + trials}.values())
        write_json(self.path / "sweep.json", {"format_version": FORMAT_VERSION, **manifest, "trials": trials})

    @cached_property
    def _names_by_hash(self) -> dict[str, str]:
        return {path.name.rsplit("-", 1)[1]: path.name for path in self.path.glob("*-*")}

    def trial_name(self, label: str, config_hash: str) -> str:
        """The folder that this config already has, or a new name."""
        name = f"{re.sub(r'[^A-Za-z0-9._]+', '-', label).strip('.-')[:60] or 'trial'}-{config_hash}"
        return self._names_by_hash.get(config_hash, name)

    def results(self, trials: list[dict[str, Any]] | None = None) -> list[Result]:
        """The finished rows of all listed trials, or of some."""
        results = []
        for trial in self.manifest()["trials"] if trials is None else trials:
            for evaluation in trial["evaluations"]:
                scores = self.path / trial["folder"] / "scores" / f"{evaluation['id']}.json"
                if scores.is_file():
                    training = json.loads((self.path / trial["folder"] / "training.json").read_bytes())
                    row = evaluation["columns"] | json.loads(scores.read_bytes()) | training["cost"]
                    results.append(Result(row | {"trial": trial["folder"]}, scores.with_suffix(".npz")))
        return results

    def write_results(self) -> list[Result]:
        results = self.results()
        write_csv(self.path / "results.csv", [result.row for result in results])
        return results

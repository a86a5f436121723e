"""A trial together with where it runs and is logged."""

from dataclasses import dataclass
from pathlib import Path

from ..tracking import Project
from .plan import Evaluation, Trial


@dataclass(frozen=True)
class Job:
    trial: Trial
    sweep_folder: Path
    project: Project
    test: bool

    @property
    def folder(self) -> Path:
        return self.sweep_folder / self.trial.folder

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def devices(self) -> int:
        return self.trial.devices

    def scores(self, evaluation: Evaluation) -> Path:
        return self.folder / "scores" / f"{evaluation.id}.json"

    def pending(self) -> list[Evaluation]:
        return [evaluation for evaluation in self.trial.evaluations if not self.scores(evaluation).is_file()]

    def __call__(self) -> None:
        from .trial import run_trial

        run_trial(self)

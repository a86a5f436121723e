"""What released versions wrote must keep opening. Never regenerate the files in stored/."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from spilab.cli import main
from spilab.lab.manifest import read_manifest
from spilab.lab.predictor import Predictor
from spilab.sweep.folder import fingerprint
from spilab.tasks import Task
from spilab.training import Experiment

STORED = sorted((Path(__file__).parent / "stored").glob("v*"))
OTHERS = sorted((Path(__file__).parent / "stored").glob("tasks-and-manifests-v*/*"))


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_sweep_folder_and_checkpoints_open_whole(stored):
    folder, expected = Path(shutil.copytree(stored, "sweep")), rows(stored / "results.csv")
    (folder / "results.csv").unlink()
    assert main(["report", "sweep"]) == 0
    assert rows(folder / "results.csv") == expected
    for number, row in enumerate(expected):
        assert main(["test", "--ckpt_path", f"sweep/{row['trial']}/last.ckpt", "--trainer.accelerator=cpu"]) == 0
        (scores,) = rows(Path(f"runs/version_{number}/metrics.csv"))
        assert float(scores["test/loss"]) == pytest.approx(float(row["test/loss"]), rel=0.02)


@pytest.mark.parametrize("path", [path for path in OTHERS if path.suffix == ".ckpt"], ids=lambda path: path.stem)
def test_other_tasks_checkpoints_give_what_they_gave(path):
    stored = np.load(path.with_suffix(".npz"))
    result = Predictor(Task.load_from_checkpoint(path))(torch.from_numpy(stored["readings"]))
    np.testing.assert_allclose(result, stored["result"], atol=1e-3)


@pytest.mark.parametrize("folder", [path for path in OTHERS if path.is_dir()], ids=lambda path: path.name)
def test_manifests_describe_the_frames_that_were_exported_with_them(folder):
    np.testing.assert_allclose(255 * read_manifest(folder).frames(), np.load(folder / "frames.npy"), atol=0.51)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_finished_trials_are_still_recognised(stored):
    for config in stored.glob("*/config.yaml"):
        resolved = Experiment([f"--config={config}"], save_config=False, logger=False).resolved_config
        assert config.parent.name.endswith(fingerprint(resolved))

"""What released versions wrote must keep opening. Never regenerate the files in stored/."""

import csv
import shutil
from pathlib import Path

import pytest

from spilab.cli import main

STORED = sorted((Path(__file__).parent / "stored").iterdir())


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

"""`make test-slurm` runs these against a real one-node Slurm."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from spilab.cli import main
from spilab.training import Experiment

from .sweeping import TINY, rows, start, wait_until, write_sweep

needs_slurm = pytest.mark.skipif("SPILAB_TEST_SLURM" not in os.environ, reason="`make test-slurm` starts a Slurm")


def queue():
    return subprocess.check_output(["squeue", "--noheader", "--array", "--format=%i"], text=True).split()


@needs_slurm
def test_an_array_takes_a_gpu_a_trial_and_a_failure_stays_alone(tiny_data, capsys):
    sweep = write_sweep(parameters={"model.lr": {"values": [0.01, 0.001, 1e30]}})
    assert main(["sweep", sweep, "--out=out", *TINY, "--slurm", "partition=main", "time=30"]) == 1
    assert "diverged" in capsys.readouterr().out
    environments = [json.loads(path.read_text())["environment"] for path in Path("out").glob("0.*/training.json")]
    assert sorted(environment["visible_gpus"] for environment in environments) == ["0", "1"]
    assert "#SBATCH --array=0-2" in next(Path("out/slurm").glob("*.sh")).read_text()
    assert main(["sweep", sweep, "--out=here", "--only=model.lr=0.01", *TINY]) == 0
    assert float(rows("out")[0]["test/loss"]) == pytest.approx(float(rows("here")[0]["test/loss"]), rel=1e-3)
    assert main(["sweep", sweep, "--out=out", *TINY, "--slurm", "partition=absent"]) == 2
    assert "Slurm refused" in capsys.readouterr().err


@needs_slurm
def test_a_job_warned_of_its_time_limit_is_requeued_and_resumes_on_two_devices(tiny_data, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    flag = tmp_path / "hold"
    flag.touch()
    hold = f"--trainer.callbacks={{class_path: tests.plugins.Hold, init_args: {{flag: {flag}}}}}"
    process = start(write_sweep(), "--out=out", *TINY, hold, "--trainer.devices=2", "--slurm")
    wait_until(flag.read_text)
    subprocess.run(["scancel", "--signal=USR2", *queue()], check=True)
    assert process.wait(200) == 0
    (row,) = rows("out")
    assert row["train_cpu_s"] == ""  # it was resumed
    assert json.loads(next(Path("out").glob("*/training.json")).read_text())["environment"]["visible_gpus"] == "0,1"


@needs_slurm
def test_ctrl_c_cancels_the_jobs(tiny_data):
    process = start(write_sweep(parameters={"seed": {"min": 0, "max": 4}}), "--out=out", *TINY, "--slurm")
    wait_until(queue)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    wait_until(lambda: not queue(), 30)
    assert not list(Path("out").glob("*/scores"))


@pytest.mark.parametrize(("option", "word"), [("time=4:00:00", "minutes"), ("array=1-5", "array"), ("a\nb", "NAME=")])
def test_bad_slurm_options_are_refused(option, word, capsys):
    assert main(["sweep", "--slurm", option]) == 2
    assert word in capsys.readouterr().err


def test_one_slurm_task_with_two_devices_starts_both_processes(monkeypatch):
    for name, value in {"SLURM_NTASKS": "1", "SLURM_JOB_NAME": "job", "SLURM_PROCID": "0"}.items():
        monkeypatch.setenv(name, value)
    trainer = Experiment(["--config=fashion-sample", "--trainer.devices=2", "--trainer.accelerator=cpu"]).trainer
    assert not trainer.strategy.cluster_environment.creates_processes_externally
    assert trainer.world_size == 2

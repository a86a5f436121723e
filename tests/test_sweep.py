import contextlib
import http.server
import os
import signal
import threading
from pathlib import Path

import pytest
import scipy.stats
from filelock import FileLock

from spilab.cli import main
from spilab.sweep import pool
from spilab.sweep.dashboard import build_workspace
from spilab.sweep.folder import Result, SweepFolder
from spilab.sweep.plan import plan
from spilab.sweep.spec import Spec
from spilab.sweep.summary import Summary
from spilab.tracking import choose_mode

from .running import scores
from .sweeping import TINY, rows, start, wait_until, wandb_runs, write_sweep


def assert_panels_read_logged_keys(folder):
    runs, workspace = list(wandb_runs(folder)), build_workspace(SweepFolder(Path(folder)))
    assert workspace._to_model()
    trials = [run for run in runs if run.record.job_type == "trial"]
    curves, parallel, *pictures, loss = (panel for section in workspace.sections for panel in section.panels)
    for plot in (curves, loss):
        assert all(any({plot.x, y} <= row.keys() for run in runs for row in run.history) for y in plot.y)
    *axes, metric = (column.metric.name for column in parallel.columns)
    assert all(set(axes) <= run.config.keys() and "." not in "".join(axes) for run in trials)
    assert all({metric, *(panel.media_keys[0] for panel in pictures)} <= run.last.keys() for run in trials)


def test_quickstart(capsys):
    assert main(["sweep", "quickstart", "--out", "out"]) == 0
    table = rows("out")
    accuracy = [[float(row["test/accuracy"]) for row in table[first : first + 3]] for first in (0, 3, 6)]
    assert [(row["turbulence_layers"], row["seed"]) for row in table] == [("0", "0"), ("10", "0"), ("100", "0")] * 3
    assert accuracy[2][0] >= 0.8
    clear, light, heavy = map(sum, zip(*accuracy, strict=True))
    assert clear > light > heavy
    assert all(row[2] < min(row[:2]) for row in accuracy)
    assert all(low < middle < high for low, middle, high in zip(*accuracy, strict=True))
    assert "wandb sync" in capsys.readouterr().out
    page = Path("out/report.html").read_text()
    assert page.count('src="data:image/') == page.count("src=") == 2 + 9 * 3

    *trials, summary = sorted(wandb_runs("out"), key=lambda run: run.record.job_type == "summary")
    assert {run.record.run_group for run in (*trials, summary)} == {"quickstart"}
    keys = "sampling_rate", "measurements", "turbulence_layers", "seed"
    logged = {tuple(str(run.config[key]) for key in keys): run.last["test/accuracy"] for run in trials}
    assert logged == {tuple(row[key] for key in keys): float(row["test/accuracy"]) for row in table}
    assert [row["curves/100_layers"] for row in summary.history[:3]] == [row[2] for row in accuracy]
    assert {"results", "chart_table"} <= summary.last.keys()
    assert_panels_read_logged_keys("out")

    assert main(["test", "--ckpt_path", f"out/{table[4]['trial']}/last.ckpt"]) == 0
    assert f"{accuracy[1][1]:.6f}"[:6] in capsys.readouterr().out


def test_a_killed_trial_resumes_to_the_results_of_an_unbroken_one(tiny_data, tmp_path, capsys):
    sweep = write_sweep(parameters={"turbulence_layers": {"value": 10}, "model.mixup_alpha": {"value": 1}})
    flag = tmp_path / "kill"
    options = [*TINY, f"--trainer.callbacks={{class_path: tests.plugins.Interrupt, init_args: {{flag: {flag}}}}}"]
    assert main(["sweep", sweep, "--out=unbroken", *options]) == 0
    flag.touch()
    assert main(["sweep", sweep, "--out=broken", *options]) == 1
    assert "FAILED: ended by signal 9" in capsys.readouterr().out
    assert "Unfinished trials" in Path("broken/report.html").read_text()
    flag.unlink()
    assert main(["sweep", sweep, "--out=broken", *options]) == 0
    (resumed,), (unbroken,) = rows("broken"), rows("unbroken")
    assert resumed == unbroken | {"train_cpu_s": ""}


def test_only_new_work_is_done_and_a_changed_config_is_never_reused(tiny_data, capsys):
    def run(counts, layers, *options):
        sweep = write_sweep(
            parameters={"measurements": {"values": counts}}, evaluate={"turbulence_layers": {"values": layers}}
        )
        assert main(["sweep", sweep, "--out=out", *TINY, *options]) == 0
        return {path: path.stat().st_mtime_ns for path in Path("out").glob("*/last.ckpt")}, rows("out")

    trained, first = run([4], [0])
    more, second = run([4, 8], [0, 100])
    assert len(more) == 2
    assert trained.items() <= more.items()
    assert second[0] == first[0]
    assert [(row["exposures"], row["turbulence_layers"], row["train_turbulence_layers"]) for row in second] == [
        *(("8", "0", "0"), ("8", "100", "0"), ("16", "0", "0"), ("16", "100", "0"))
    ]
    assert second[0]["test/loss"] != second[1]["test/loss"]
    changed, third = run([4], [0], "--model.lr=0.0001")
    assert len(changed) == 3
    assert third[0]["test/loss"] != first[0]["test/loss"]


def test_a_diverged_trial_fails_alone_and_names_stay_text(tiny_data):
    name = "=<script>$x^_$ & 5%"
    sweep = write_sweep(name=name, variants={name: {}, "diverged": {"model.lr": 1e30}}, metric={"name": "val/accuracy"})
    assert main(["sweep", sweep, "--out=out", *TINY]) == 1
    (row,) = rows("out")
    assert row["variant"] == f"'{name}"
    assert not [column for column in row if column.startswith("test/")]
    assert "diverged" in next(Path("out").glob("diverged-*/log.txt")).read_text()
    Path("out/report.html").unlink()
    assert main(["report", "out"]) == 0
    assert "<script>" not in Path("out/report.html").read_text()
    assert r"\$x\textasciicircum{}\_\$ \& 5\%" in Path("out/paper/table.tex").read_text()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"parameters": {"sampling_rate": {"values": [0.1, 3]}}}, ["sampling_rate=3", "at most 1"]),
        ({"parameters": {"rate": {"values": [0.1]}}}, ["'rate'", "sampling_rate"]),
        ({"parameters": {"model.lrr": {"values": [0.1]}}}, ["model.lrr", "lr,"]),
        ({"parameters": {"seed": [1, 2]}}, ["seed", "`values`"]),
        ({"parameters": {"seed": {"min": 0, "max": 10**12}}}, ["at most 100,000"]),
        ({"parameters": {"data": {"value": "UCMerced"}}}, ["no UCMerced data"]),
        ({"evaluate": {"model.lr": {"values": [1]}}}, ["cannot evaluate over 'model.lr'"]),
        ({"evaluate": {"sampling_rate": {"values": [0.5]}}}, ["at most 0.09949"]),
        ({"metric": {"name": "test/acc"}}, ["test/acc", "balanced_accuracy"]),
        ({"method": "bayes"}, ["grid or random"]),
        ({"method": "random"}, ["run_cap"]),
        ({"paramters": {}}, ["paramters", "parameters"]),
    ],
)
def test_a_bad_sweep_is_refused_before_any_trial(content, words, capsys):
    assert main(["sweep", write_sweep(**content), "--out=out"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(word in line for word in words)
    assert not Path("out").exists()


def test_dry_run_lists_the_part_asked_for(capsys):
    assert (
        main(["sweep", "quickstart", "--dry-run", "--only=sampling_rate=0.005", "--only=turbulence_layers=0|100"]) == 0
    )
    assert capsys.readouterr().out.splitlines() == [
        f"{n} sampling_rate=0.005, turbulence_layers={v}" for n, v in ((1, 0), (2, 100))
    ]


def test_an_override_cannot_mislabel_rows(capsys):
    assert main(["sweep", "quickstart", "--data.camera.turbulence.layers=3"]) == 2
    assert "varied by the sweep" in capsys.readouterr().err


def test_an_overridden_fixed_value_does_not_label_the_row():
    spec = Spec.load(write_sweep(parameters={"sampling_rate": {"value": 0.03}, "model.lr": {"value": 0.1}}))
    (trial,) = plan(spec, SweepFolder(Path("out")), ["--model.patterns.rate=0.1", "--model.lr=0.2"])
    columns = trial.evaluations[0].columns
    assert (columns["sampling_rate"], columns["measurements"]) == (0.1, 78)
    assert "model.lr" not in columns


def test_a_folder_in_use_is_left_alone(capsys):
    Path("out").mkdir()
    with FileLock("out/.lock"):
        assert main(["sweep", write_sweep(), "--out=out"]) == 2
    assert "another sweep" in capsys.readouterr().err
    Path("out/results.csv").write_text("mine")
    assert main(["sweep", write_sweep(), "--out=out"]) == 2
    assert Path("out/results.csv").read_text() == "mine"


def test_random_search_keeps_its_trials_when_extended():
    parameters = {
        "model.lr": {"min": 1e-4, "max": 1, "distribution": "log_uniform_values"},
        "seed": {"min": 0, "max": 3},
    }
    few, many = (
        list(Spec.load(write_sweep(method="random", run_cap=cap, parameters=parameters)).points()) for cap in (5, 400)
    )
    assert many[:5] == few
    assert {point["seed"] for point in many} == {0, 1, 2, 3}
    assert scipy.stats.kstest([point["model.lr"] for point in many], scipy.stats.loguniform(1e-4, 1).cdf).pvalue > 0.01


def test_intervals_match_scipy():
    def interval(*values):
        results = [Result({"seed": i, "test/accuracy": v, "test/samples": 210}, Path()) for i, v in enumerate(values)]
        return Summary.of(results, "test/accuracy", ["seed"]).cells[0].interval

    assert interval(189 / 210) == pytest.approx(tuple(scipy.stats.binomtest(189, 210).proportion_ci(method="wilson")))
    assert interval(0.7, 0.72, 0.77) == pytest.approx(
        tuple(scipy.stats.ttest_1samp([0.7, 0.72, 0.77], 0).confidence_interval())
    )


def test_wandb_goes_online_only_with_a_login_and_a_server(monkeypatch):
    def mode():
        monkeypatch.delenv("WANDB_MODE")
        return choose_mode()

    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        assert mode() == "offline"
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        assert choose_mode() == "offline"
        assert mode() == "online"
        server.shutdown()
    assert mode() == "offline"


def survivors(session):
    states = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, own_session, *_ = path.read_text().rpartition(")")[2].split()
            states += [state] * (int(own_session) == session and state != "Z")
    return states


def test_a_sweep_stopped_and_killed_leaves_no_worker_and_ends_as_an_unbroken_one(tiny_data):
    sweep = write_sweep(parameters={"seed": {"values": [0, 1]}, "turbulence_layers": {"value": 10}})
    saver = "--trainer.callbacks={class_path: spilab.callbacks.LastCheckpoint, init_args: {interval_s: 0}}"
    options = [*TINY, "--trainer.max_epochs=8", "--workers=1", saver]
    for number, stop in enumerate((signal.SIGINT, signal.SIGKILL), start=1):
        process = start(sweep, "--out=broken", *options)
        wait_until(lambda number=number: len(list(Path("broken").glob("*/last.ckpt"))) >= number)
        os.killpg(process.pid, stop) if stop == signal.SIGINT else process.kill()
        assert process.wait() == (130 if stop == signal.SIGINT else -9)
        wait_until(lambda process=process: not survivors(process.pid), 20)
    assert main(["sweep", sweep, "--out=broken", *options]) == main(["sweep", sweep, "--out=whole", *options]) == 0
    broken, whole = ([row | {"train_cpu_s": ""} for row in rows(folder)] for folder in ("broken", "whole"))
    assert broken == whole
    assert not list(Path("broken").rglob("*.partial"))


def test_a_full_disk_stops_the_sweep_with_one_line(tiny_data, capsys):
    sweep = write_sweep(parameters={"seed": {"values": [0, 1]}})
    assert main(["sweep", sweep, "--out=out", "--workers=1", *TINY, "--trainer.callbacks=tests.plugins.FullDisk"]) == 2
    assert "the disk that holds out is full" in capsys.readouterr().err
    assert len(list(Path("out").glob("*/log.txt"))) == 1


def test_a_trial_on_two_devices_scores_as_its_checkpoint_does_on_one(tiny_data, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    sweep = write_sweep(
        parameters={"model.lr": {"values": [0.01, 1e30]}}, evaluate={"turbulence_layers": {"values": [0, 10]}}
    )
    options = ["--trainer.devices=2", "--trainer.accelerator=cpu", "--trainer.callbacks=tests.plugins.RankReport"]
    assert main(["sweep", sweep, "--out=out", *TINY, *options]) == 1
    clear, _ = rows("out")
    assert float(clear["test/samples"]) == 31
    assert float(clear["test/loss"]) == pytest.approx(scores(f"out/{clear['trial']}/last.ckpt")["test/loss"])
    assert Path("rank1.json").exists()
    assert [run.record.job_type for run in wandb_runs("out")].count("trial") == 2


@pytest.mark.parametrize(
    ("workers", "devices", "expected"),
    [(None, 1, "5 2 7 0"), (6, 1, "5 2 7 0 5 2"), (None, 2, "5,2 7,0"), (None, 3, "5,2,7"), (2, 4, "5,2,7,0 5,2,7,0")],
)
def test_trials_share_out_the_visible_gpus_and_the_cores(workers, devices, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2,7,0")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(12))
    slots = pool.slots(9, workers, devices)
    assert " ".join(",".join(slot.gpus) for slot in slots) == expected
    assert sum(slot.threads for slot in slots) == 12
    with pytest.raises(ValueError, match="visible GPUs is 4"):
        pool.slots(9, None, 5)


def test_agents_share_a_folder_and_get_their_values_whole(tiny_data, monkeypatch, capsys):
    from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

    hidden = [[8, 4], [5]]
    sweep = write_sweep(
        parameters={"model.network.hidden": {"values": hidden}, "data.augment": {"value": None}},
        evaluate={"sampling_rate": {"values": [0.01, 0.05]}},
    )
    assert main(["sweep", sweep, "--wandb"]) == 2
    assert "wandb login" in capsys.readouterr().err
    registered = []
    with monkeypatch.context() as patch:
        patch.setattr("spilab.sweep.agents.require_login", lambda purpose: None)
        patch.setattr("wandb.sweep", lambda config, **place: registered.append(config) or "abc")
        assert main(["sweep", sweep, "--wandb", "--out=out", *TINY]) == 0
    assert "wandb agent spilab/abc" in capsys.readouterr().out
    (config,) = registered
    assert config["parameters"] == {"model.network.hidden": {"values": hidden}, "data.augment": {"values": [None]}}

    def agent(value):
        chosen = {"args": {"model.network.hidden": {"value": value}, "data.augment": {"value": None}}}
        assert config["command"][:5] == ["${env}", "${interpreter}", "-m", "spilab", "sweep"]
        return [*config["command"][5:-1], *create_sweep_command_args(chosen)[config["command"][-1][2:-1]]]

    other = start(*agent(hidden[0]))
    assert main(["sweep", *agent(hidden[1])]) == other.wait() == 0
    assert main(["sweep", *agent(hidden[1])]) == 0
    assert sorted(row["model.network.hidden"] for row in rows("out")) == ["[5]", "[5]", "[8, 4]", "[8, 4]"]
    assert ["test/accuracy" in run.last for run in wandb_runs("out")] == [True] * 3
    assert main(["sweep", sweep, "--out=out", *TINY]) == 0
    assert "0 of 2 trials to run" in capsys.readouterr().out
    assert main(["dashboard", "out", "--dry-run"]) == 0
    assert "test accuracy against sampling rate" in capsys.readouterr().out
    assert_panels_read_logged_keys("out")

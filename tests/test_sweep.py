import csv
import http.server
import json
import struct
import threading
from pathlib import Path

import pytest
import scipy.stats
import yaml
from filelock import FileLock
from wandb.proto.wandb_internal_pb2 import Record

from spilab.cli import main
from spilab.recipes import shipped
from spilab.sweep.folder import Result, SweepFolder
from spilab.sweep.plan import plan
from spilab.sweep.spec import Spec
from spilab.sweep.summary import Summary
from spilab.tracking import choose_mode

TINY = ["--data=MNIST", "--data.batch_size=16", "--trainer.max_epochs=4", "--trainer.log_every_n_steps=5"]


def write_sweep(**content):
    Path("mine.yaml").write_text(
        yaml.safe_dump({"base": "fashion-sample", "parameters": {}} | content, sort_keys=False)
    )
    return "mine.yaml"


def rows(folder):
    with (Path(folder) / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def wandb_records(path):
    """An offline run: a 7-byte header, then 32 KiB blocks of framed pieces of protobuf records."""
    content, position, record = path.read_bytes(), 7, b""
    while position + 7 <= len(content):
        if -position % 32768 in range(1, 7):
            position += -position % 32768
            continue
        _, length, kind = struct.unpack_from("<IHB", content, position)
        record += content[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):
            yield Record.FromString(record)
            record = b""


def test_quickstart(capsys):
    assert main(["sweep", "quickstart", "--out", "out"]) == 0
    table = rows("out")
    accuracy = [[float(row["test/accuracy"]) for row in table[start : start + 3]] for start in (0, 3, 6)]
    assert [(row["turbulence_layers"], row["seed"]) for row in table] == [("0", "0"), ("10", "0"), ("100", "0")] * 3
    assert accuracy[2][0] >= 0.8
    clear, light, heavy = map(sum, zip(*accuracy, strict=True))
    assert clear > light > heavy
    assert all(row[2] < min(row[:2]) for row in accuracy)
    assert all(low < middle < high for low, middle, high in zip(*accuracy, strict=True))
    assert "wandb sync" in capsys.readouterr().out
    page = Path("out/report.html").read_text()
    assert page.count('src="data:image/') == page.count("src=") == 2 + 9 * 3

    logged = {}
    for path in Path("out/wandb").glob("offline-run-*/*.wandb"):
        records = list(wandb_records(path))
        run = next(record.run for record in records if record.HasField("run"))
        config = {item.key: json.loads(item.value_json) for item in run.config.update}
        history = {
            item.key or item.nested_key[0]: item.value_json for record in records for item in record.history.item
        }
        assert run.run_group == "quickstart"
        assert {"train/loss", "patterns", "scenes"} <= set(history)
        logged[tuple(str(config[key]) for key in ("sampling_rate", "measurements", "turbulence_layers", "seed"))] = (
            float(history["test/accuracy"])
        )
    assert logged == {
        (r["sampling_rate"], r["measurements"], r["turbulence_layers"], r["seed"]): float(r["test/accuracy"])
        for r in table
    }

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


@pytest.mark.parametrize("name", shipped(sweeps=True))
def test_every_value_of_every_shipped_sweep_builds(name, tiny_data, monkeypatch):
    def covering(points):
        """Enough of the points to use each axis' every value once."""
        seen = set()
        for point in points:
            if (items := {repr(item) for item in point.items()}) - seen or not point:
                seen |= items
                yield point

    spec = Spec.load(name)
    points, conditions = list(covering(spec.points())), list(covering(spec.conditions()))
    monkeypatch.setattr(Spec, "points", lambda self: iter(points))
    monkeypatch.setattr(Spec, "conditions", lambda self: conditions)
    assert len({trial.folder for trial in plan(spec, SweepFolder(Path("out")), [])}) == len(points)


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

import csv
import io
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from spilab.datamodules import FashionSample

from spilab.cli import main
from spilab.lab.predictor import Predictor
from spilab.physics import Camera, Illumination, Motion, simulate_stream
from spilab.tasks import Task

from . import instrument, plugins
from .running import TINY_SALIENCY, TINY_SR, fit, scores, weights


def table(path="answers.csv"):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def export(checkpoint, *args, out="frames"):
    assert main(["export", "patterns", checkpoint, f"--out={out}", "--format=npy", "--macropixel=8", *args]) == 0


def labels(checkpoint, readings, *args):
    np.save("capture.npy", readings)
    assert main(["infer", checkpoint, "capture.npy", "--out=answers.csv", *args]) == 0
    return np.array([FashionSample.classes.index(row["label"]) for row in table()])


@pytest.mark.parametrize("scheme", ["differential", "direct", "raw", "any rate"])
def test_accuracy_on_the_bench_is_the_simulated_one_at_any_gain_and_offset(scheme):
    camera = "--data.camera.sampling_rate=[0.005, 0.03]" if scheme == "any rate" else f"--data.camera.scheme={scheme}"
    checkpoint = fit(camera, "--model.patterns.rate=0.03", "--trainer.max_epochs=4")
    export(checkpoint)
    batch = FashionSample().examples("test", 1000)
    readings = instrument.measure("frames", batch.scenes)
    answers = [
        labels(checkpoint, gain * readings + offset) for gain, offset in ((0.01, -3e4), (1, 0), (100, 5000), (-1, 0))
    ]
    simulated = scores(checkpoint, "--data.camera.sampling_rate=null")["test/accuracy"]
    assert all(np.mean(other == answers[0]) > 0.997 for other in answers)
    assert np.mean(answers[0] == batch.targets.numpy()) == pytest.approx(simulated, abs=0.005)


def test_patterns_that_are_not_the_checkpoints_are_refused(capsys):
    checkpoint, other = fit(), fit("--seed_everything=1")
    export(other)
    np.save("capture.npy", instrument.measure("frames", FashionSample().examples("test", 1).scenes))
    for args, word in (
        (["--manifest=frames"], "not the checkpoint's"),
        (["--patterns=dct", "--size=28", "--count=78"], "not the checkpoint's"),
        (["--count=10"], "trained on 78 patterns"),
        (["--first=100"], "100 readings"),
    ):
        assert main(["infer", checkpoint, "capture.npy", *args]) == 2
        assert word in capsys.readouterr().err
    assert main(["infer", other, "capture.npy", "--manifest=frames/manifest.json"]) == 0


def test_captures_on_standard_input(monkeypatch):
    checkpoint = fit("--trainer.max_epochs=2")
    export(checkpoint)
    readings = 0.02 * instrument.measure("frames", FashionSample().examples("test", 20).scenes)
    expected = labels(checkpoint, readings, "--gain=50")
    text = "\n".join(map(str, readings.ravel()))
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(text.encode())))
    assert main(["infer", checkpoint, "-", "--gain=50", "--out=answers.csv"]) == 0
    assert [row["label"] for row in table()] == [FashionSample.classes[label] for label in expected]


@pytest.mark.parametrize("scheme", ["differential", "raw"])
def test_a_stream_in_volts(scheme, monkeypatch):
    options = ["--data=tests.plugins.Shapes", "--data.batch_size=32", f"--data.camera.scheme={scheme}"]
    checkpoint = fit(*options, "--trainer.max_epochs=25", "--trainer.precision=32-true", recipe="moving-dst")
    model, objects = Task.load_from_checkpoint(checkpoint), plugins.Shapes().examples("test", 12)
    camera = Camera(motion=Motion(0.1), illumination=Illumination(ambient=70, hum=30), scheme=scheme)
    readings = simulate_stream(objects.scenes, model.patterns, camera).readings.double().numpy()
    for gain, offset in ((0.01, 40), (100, -7)):
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO((gain * readings + offset).tobytes())))
        assert main(["infer", checkpoint, "-", "--stream", "--dtype=float64", "--out=answers.csv"]) == 0
        assert [row["label"] for row in table()] == [model.classes[target] for target in objects.targets]


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("fashion-sample", ["--data=MNIST", "--data.camera.scheme=direct"]),
        ("sr-compact", [*TINY_SR, "--model.adversarial_share=0.5", "--model.perceptual_weight=0"]),
        ("saliency-compact", TINY_SALIENCY),
    ],
)
def test_every_task_runs_on_captures_and_in_onnxruntime(recipe, options, tiny_data, monkeypatch):
    checkpoint = fit(*options, "--trainer.max_epochs=3", recipe=recipe)
    task = Task.load_from_checkpoint(checkpoint)
    export(checkpoint, *["--rate=0.25"] * recipe.startswith("saliency"))
    scenes = FashionSample(size=task.patterns.size).examples("test", 5).scenes
    readings = (0.01 * instrument.measure("frames", scenes) + 0.3).astype(np.float32)
    np.save("capture.npy", readings)
    out = "answers.csv" if hasattr(task, "classes") else "result.npy"
    assert main(["infer", checkpoint, "capture.npy", "--manifest=frames", f"--out={out}"]) == 0
    assert main(["export", "onnx", checkpoint, "--manifest=frames"]) == 0

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    session = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
    (found,), (louder,) = (session.run(None, {"readings": gain * readings}) for gain in (1, 100))
    np.testing.assert_allclose(louder, found, atol=2e-3)
    assert session.run(None, {"readings": readings[:1]})[0].shape == found[:1].shape
    if hasattr(task, "classes"):
        assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == task.classes
        np.testing.assert_allclose(found.max(1), [float(row["confidence"]) for row in table()], atol=1e-3)
        return
    np.testing.assert_allclose(found[:, 0], [np.load(f"result-{number}.npy") for number in range(5)], atol=1e-3)
    if recipe.startswith("saliency"):
        simulated = task(Camera(scheme="four_step", sampling_rate=0.25)(scenes, task.patterns))
        np.testing.assert_allclose(found, simulated.detach(), atol=0.02)
    assert main(["infer", checkpoint, "capture.npy", "--manifest=frames", "--out=pictures"]) == 0
    assert Image.open("pictures/capture-result-4.png").size == found.shape[2:]


def test_labelled_captures_are_scored_and_fine_tuned_on():
    checkpoint = fit("--trainer.max_epochs=3", "--model.mixup_alpha=0.2")
    export(checkpoint, out="bench")
    batch = FashionSample().examples("test", 600)
    # The real modulator sits three pixels off, and no bags were recorded.
    readings = 0.05 * instrument.measure("bench", batch.scenes.roll(3, 3)) + 1
    for label, name in enumerate(FashionSample.classes):
        for number, part in enumerate(np.array_split(readings[batch.targets == label], 10) if label != 8 else []):
            (folder := Path("captures", name.replace("/", "_"))).mkdir(parents=True, exist_ok=True)
            np.save(folder / f"{number}.npy", part)
    data = ["--data=Captures", "--data.root=captures", "--data.manifest=bench", "--data.batch_size=32"]
    before = scores(checkpoint, *data)["test/accuracy"]
    assert (
        main(["fit", f"--start_from={checkpoint}", *data, "--trainer.max_epochs=10", "--trainer.accelerator=cpu"]) == 0
    )
    tuned = str(next(Path("runs/version_2").glob("last.ckpt")))
    assert scores(tuned)["test/accuracy"] > before + 0.15
    assert torch.equal(weights(tuned)["patterns.weight"], weights(checkpoint)["patterns.weight"])
    assert (
        Predictor(Task.load_from_checkpoint(tuned))(torch.from_numpy(readings))
        .argmax(1)
        .eq(batch.targets)
        .float()
        .mean()
        > 0.65
    )


@pytest.mark.parametrize(
    ("recipe", "options"),
    [("mnist-svm", []), ("moving-dst", ["--model.network={class_path: ViT, init_args: {depth: 1, dim: 12}}"])],
)
def test_other_networks_export_for_any_number_of_captures(recipe, options, tiny_data):
    assert main(["export", "onnx", fit("--data.batch_size=8", *options, recipe=recipe)]) == 0
    assert Path("model.onnx").stat().st_size > 1000

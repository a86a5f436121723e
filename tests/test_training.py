import csv
import inspect
import json
import subprocess
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning.pytorch import Trainer
from spilab.datamodules import FashionSample

from spilab import models
from spilab.cli import main
from spilab.models import MLP
from spilab.physics import DST, Camera, Custom, Detector, Dithered, Hadamard, Learned, Turbulence
from spilab.recipes import shipped
from spilab.tasks import Classifier
from spilab.training import Experiment

from . import plugins
from .running import QUIET, TINY_SALIENCY, TINY_SR, fit, latest, latest_scores, scores, shrunk, two_processes, weights


def test_checkpoint_alone_is_enough_and_the_command_line_wins():
    checkpoint = fit("--trainer.max_epochs=3")
    clear = scores(checkpoint)
    assert clear["test/accuracy"] > 0.78
    assert scores(checkpoint, "--data.camera.turbulence.layers=100")["test/accuracy"] < clear["test/accuracy"] - 0.1
    assert scores(checkpoint, "--data.camera.sampling_rate=0.005")["test/accuracy"] < clear["test/accuracy"] - 0.1
    assert scores(checkpoint, command="validate")["val/samples"] == 500
    assert Experiment(["--model.lr=0.5", "--ckpt_path", checkpoint]).model.lr == 0.5

    assert main(["predict", "--ckpt_path", checkpoint, *QUIET]) == 0
    with latest("predictions.csv").open() as file:
        answers = [FashionSample.classes.index(row["label"]) for row in csv.DictReader(file)]
    assert np.mean(answers == FashionSample().dataset("test").targets.numpy()) == pytest.approx(clear["test/accuracy"])


def test_same_seed_same_weights(tiny_data):
    noisy = [
        "--data=MNIST",
        "--data.camera.turbulence.layers=10",
        "--model.mixup_alpha=1",
        "--model.network.dropout=0.1",
    ]
    first, again, other = (
        weights(fit(*noisy, "--trainer.max_epochs=2", f"--seed_everything={seed}")) for seed in (1, 1, 2)
    )
    assert all(torch.equal(first[name], again[name]) for name in first)
    assert not torch.equal(first["patterns.weight"], other["patterns.weight"])
    assert not torch.equal(first["patterns.weight"], Learned(28, 0.1).weight)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--model.patterns.rate=3"], ["rate", "at most 1", "3"]),
        (["--model.patterns.rate=3%"], ["model.patterns.rate", "float", "3%"]),
        (["--model.patterns.size=32"], ["32x32", "must be 28x28"]),
        (["--model.patterns=Hadamard"], ["power of two", "28"]),
        (["--model.patterns=Hadamrd"], ["model.patterns", "Hadamrd"]),
        (["--data.size=0"], ["size", "from 1 to"]),
        (["--data.camera.turbulence.laers=1"], ["data.camera.turbulence.laers", "layers, r0_m"]),
        (["--data.camera.turbulence.layers=-1"], ["layers", "at least 0"]),
        (["--data.camera.scheme=both"], ["data.camera.scheme", "differential"]),
        (["--model.network.width=1"], ["model.network.width", "hidden"]),
        (["--trainer.max_epocs=1"], ["trainer.max_epocs", "--trainer.max_epochs"]),
        (["--trainer.max_epochs=-5"], ["max_epochs", "-5"]),
        (["--trainer.precision=bf16-true"], ["bf16-mixed"]),
        (["--data.size=${nowhere}"], ["nowhere"]),
        (["--config=missing"], ["missing", "fashion-sample"]),
        (["--ckpt_path=missing.ckpt"], ["no checkpoint missing.ckpt"]),
    ],
)
def test_mistakes_get_one_line_before_training(args, words, capsys):
    assert main(["fit", "--config", "fashion-sample", *args]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert all(word in line for word in words)
    assert not list(Path().rglob("*.ckpt"))


def test_checkpoints_refuse_what_would_be_silently_wrong(tiny_data, capsys):
    checkpoint = fit("--data=MNIST")
    newer = torch.load(checkpoint)
    newer["spilab"]["format_version"] += 1
    torch.save(newer, "newer.ckpt")
    Path("cut.ckpt").write_bytes(Path(checkpoint).read_bytes()[:999])
    for args, word in (
        (["--ckpt_path", checkpoint, "--model.patterns.binary=true"], "cannot change"),
        (["--ckpt_path", checkpoint, "--model.network.hidden=[3]"], "do not fit"),
        (["--ckpt_path", checkpoint, "--data=FashionMNIST"], "classes"),
        (["--ckpt_path", "newer.ckpt"], "upgrade"),
        (["--ckpt_path", "cut.ckpt"], "damaged"),
        (["--config", "fashion-sample"], "untrained"),
    ):
        assert main(["test", *args]) == 2
        assert word in capsys.readouterr().err


def test_overrides_mean_what_they_say():
    Path("mine.yaml").write_text("base: fashion-sample\nmodel:\n  init_args: {lr: 1e-4}\n", "utf-8-sig", newline="\r\n")
    experiment = Experiment(
        [
            *("--config=mine.yaml", "--model.patterns=Hadamard", "--data.size", "32", "--model.patterns.rate=null"),
            *("--model.patterns.count=7", "--data.camera.turbulence.layers=5", "--data.camera.turbulence.r0_m=null"),
            *("--data.camera.turbulence.outer_scale_m=.inf", "--data.camera.motion.offset_px", "-2"),
        ]
    )
    assert (experiment.model.lr, experiment.model.patterns.size, experiment.model.patterns.count) == (1e-4, (32, 32), 7)
    assert experiment.datamodule.camera.turbulence == Turbulence(5, outer_scale_m=float("inf"))
    assert experiment.datamodule.camera.motion.offset_px == -2


def test_switching_networks_carries_no_sizes_over():
    """jsonargparse keeps same-named arguments, so no two networks may give one name to a size."""
    networks = [
        cls for cls in vars(models).values() if inspect.isclass(cls) and "classes" in inspect.signature(cls).parameters
    ]
    names = Counter(name for cls in networks for name in inspect.signature(cls).parameters)
    assert {name for name, count in names.items() if count > 1} == {"shape", "classes", "dropout"}


def test_users_own_classes_plug_in():
    checkpoint = fit(
        "--model.network={class_path: tests.plugins.Linear, init_args: {bias: false}}",
        "--model.patterns={class_path: tests.plugins.Rows}",
        "--data=tests.plugins.Bars",
        "--data.camera.reading_effects=[{class_path: tests.plugins.Clip, init_args: {level: 999}}]",
        "--data.batch_size=8",
        "--trainer.max_epochs=5",
    )
    assert scores(checkpoint)["test/accuracy"] == 1
    assert Experiment(["--ckpt_path", checkpoint]).datamodule.camera.reading_effects[0] == plugins.Clip(999)
    assert Classifier.load_from_checkpoint(checkpoint).network[1].bias is None


@pytest.mark.parametrize(
    ("patterns", "network"),
    [
        (lambda: Learned(32, count=9), partial(MLP, hidden=(7,))),
        (lambda: Hadamard(32, order=torch.tensor([4, 9, 1])), plugins.Linear),
        (lambda: Custom("mine.npy"), MLP),
        (lambda: Dithered(DST(32, count=4), 2), MLP),
    ],
)
def test_models_built_in_python_reload(patterns, network):
    np.save("mine.npy", np.random.default_rng(0).random((5, 32, 32)))
    data = FashionSample(size=32, camera=Camera(Turbulence((0, 5)), detector=Detector(10), scheme="direct"))
    model = Classifier(patterns(), data.classes, network, lr=0.01)
    trainer = Trainer(
        max_steps=3, logger=False, enable_checkpointing=False, enable_progress_bar=False, accelerator="cpu"
    )
    trainer.fit(model, datamodule=data)
    trainer.save_checkpoint("model.ckpt")
    Path("mine.npy").unlink()
    expected = trainer.test(model, datamodule=data)[0]["test/loss"]
    x = torch.rand(2, 1, 32, 32)
    loaded = Classifier.load_from_checkpoint("model.ckpt")
    assert torch.equal(loaded(Camera()(x, loaded.patterns)), model.eval()(Camera()(x, model.patterns)))
    assert loaded.scheme == "direct"
    assert scores("model.ckpt")["test/loss"] == pytest.approx(expected)


@pytest.mark.parametrize("recipe", shipped(sweeps=False))
def test_every_recipe_trains_and_reloads(recipe, tiny_data, hub):
    checkpoint = fit(*shrunk(recipe), recipe=recipe)
    assert 0 < scores(checkpoint, "--trainer.limit_test_batches=2")["test/loss"] < 100


@pytest.mark.parametrize(
    ("recipe", "samples", "options"),
    [
        ("mnist-mlp", 31, ["--data.batch_size=15"]),
        (
            "sr-compact",
            3,
            [*TINY_SR, "--model.adversarial_share=0.5", "--model.perceptual_weight=0", "--data.batch_size=2"],
        ),
        ("saliency-compact", 21, [*TINY_SALIENCY, "--model.patterns.count=64", "--data.camera.sampling_rate=null"]),
    ],
)
def test_two_processes_share_patterns_but_not_noise_and_score_like_one(recipe, samples, options, tiny_data):
    two_processes(
        *("fit", f"--config={recipe}", "--trainer.max_epochs=2", "--trainer.check_val_every_n_epoch=1"),
        *("--model.patterns=Learned", *options, "--trainer.precision=32-true"),
        *("--data.camera.detector.read_noise=3", "--trainer.callbacks=tests.plugins.RankReport"),
    )
    first, second = (json.loads(Path(f"rank{rank}.json").read_text()) for rank in (0, 1))
    assert first["patterns"] == second["patterns"]
    assert first["weights"] == second["weights"]
    assert first["noise"] != second["noise"]
    checkpoint = str(latest("last.ckpt"))
    two_processes("test", "--ckpt_path", checkpoint)
    together = latest_scores()
    assert together["test/samples"] == samples
    assert together == pytest.approx(scores(checkpoint), rel=1e-4)


def test_commands_that_do_not_train_do_not_import_lightning():
    code = (
        "import sys, spilab.cli.sweep, spilab.cli.report, spilab.cli.simulate; "
        "print({'lightning', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_symmetric_model_gives_a_turned_scene_the_same_logits():
    model = Classifier(Hadamard(16), ["a", "b"], models.ConvNet, models.Backprojection, symmetric=True).eval()
    x = torch.rand(1, 1, 16, 16)
    logits = model(Camera()(torch.cat([x, x.rot90(1, (2, 3)), x.flip(3)]), model.patterns))
    torch.testing.assert_close(logits, logits[:1].expand(3, -1))


def test_what_a_checkpoint_cannot_hold_is_refused_before_training():
    model = Classifier(Hadamard(32, 0.1), FashionSample.classes, lambda shape, classes: MLP(shape, classes))
    trainer = Trainer(max_steps=1, logger=False)
    with pytest.raises(ValueError, match=r"functools\.partial"):
        trainer.fit(model, datamodule=FashionSample(size=32))
    assert trainer.global_step == 0

import csv
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from spilab.datamodules import BSDS500, DF2K, DIV2K, PhotoFolder
from torch.testing import assert_close

from spilab.cli import main
from spilab.data.levels import DEGRADATIONS
from spilab.metrics import ImageMeans, image_scores, lpips, reprojection_residual
from spilab.models import RRDBNet, UNetDiscriminator
from spilab.models.upscaler import bicubic, ghost_planes, noise_level
from spilab.physics import Bayer, Camera, Detector, Hadamard, Optics
from spilab.physics.numerics import block_mean
from spilab.reconstruct import cgi
from spilab.tasks import SuperResolver
from spilab.tasks.sr_baselines import baseline_images, tune_tv_weight
from spilab.training import Experiment

from .layouts import write_photos
from .running import QUIET, TINY_SR, fit, latest, scores, weights


def tiny_generator(inputs, outputs, scale):
    return RRDBNet(inputs, outputs, scale, blocks=1, width=4, growth=2)


@pytest.mark.parametrize("channels", [1, 3])
def test_psnr_and_ssim_match_scikit_image_for_each_image(channels):
    truth = bicubic(torch.rand(2, channels, 45, 50), 4).clamp(0, 1)
    images = (truth + torch.tensor([0.01, 0.2])[:, None, None, None] * torch.randn_like(truth)).clamp(0, 1)
    ours = image_scores(images, truth)
    window = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 0, "data_range": 1}
    for index, (a, b) in enumerate(zip(truth.numpy(), images.numpy(), strict=True)):
        assert ours["psnr"][index] == pytest.approx(peak_signal_noise_ratio(a, b, data_range=1), abs=1e-3)
        assert ours["ssim"][index] == pytest.approx(structural_similarity(a, b, **window), abs=1e-4)
    assert 1 > ours["ms_ssim"][0] > ours["ms_ssim"][1]


def test_a_score_that_some_image_lacks_is_left_out():
    means = ImageMeans(["psnr", "ssim", "ms_ssim"])
    for side in (176, 175):
        means.update(image_scores(torch.rand(1, 1, side, side), torch.rand(1, 1, side, side)))
    assert set(means.compute()) == {"psnr", "ssim", "samples"}


def test_lpips_matches_torchmetrics_on_the_same_weights(vgg_file):
    from torchmetrics.functional.image.lpips import _LPIPS

    reference = _LPIPS(net="vgg", pnet_rand=True).eval()
    stored = safetensors.torch.load_file(vgg_file)
    reference.net.load_state_dict({k: stored[f"features.{k.split('.', 1)[1]}"] for k in reference.net.state_dict()})
    a, b = torch.rand(2, 2, 3, 32, 32)
    assert_close(lpips(a, b, str(vgg_file.parent)), reference(a, b, normalize=True).flatten(), rtol=1e-3, atol=0)


@pytest.mark.parametrize("option", ["--model.vgg_weights=nowhere", "--model.vgg_weights=other.safetensors"])
def test_missing_vgg_weights_stop_the_run_before_it_trains(option, tiny_data, capsys):
    safetensors.torch.save_file({"other": torch.zeros(1)}, "other.safetensors")
    assert main(["fit", "--config=sr-compact", *TINY_SR, option, *QUIET]) == 2
    assert "model.vgg_weights" in capsys.readouterr().err
    assert not list(Path().rglob("*.ckpt"))


def test_training_windows_have_the_noise_of_the_full_grid():
    camera = DIV2K(level="medium", without=["sampling", "illumination_blur", "detection_blur"]).camera
    task, scenes = SuperResolver(Hadamard(128), tiny_generator, crop=16, crops=8), torch.full((8, 1, 512, 512), 0.45)
    measurement = camera(scenes, task.patterns)
    planes, _ = task.windows(ghost_planes(measurement, task.patterns), scenes)
    half = 0.45 * 128**2 / 2  # a frame's reading; the mean boundary length is a half
    theory = (2 * (half**2 * (0.00075**2 + 0.001**2 / 2) + half / 500 + 3**2)) ** 0.5 / 128
    assert planes[:, 0].std() == pytest.approx(theory, rel=0.03)
    assert cgi(task.patterns, measurement.coefficients).std() == pytest.approx(theory, rel=0.03)
    assert noise_level(measurement, task.patterns).flatten() == pytest.approx([theory] * 8, rel=0.03)
    small = Hadamard(16)
    assert cgi(small, camera(scenes[..., :64, :64], small).coefficients).std() > 3 * theory


def test_windows_of_input_and_scene_show_the_same_place():
    task, scenes = SuperResolver(Hadamard(32), tiny_generator, crop=8, crops=3), torch.rand(2, 1, 128, 128)
    planes, truth = task.windows(ghost_planes(Camera(optics=Optics(4))(scenes, task.patterns), task.patterns), scenes)
    assert_close(planes[:, :1], block_mean(truth, 4), atol=1e-4, rtol=0)
    assert len(planes[:, 0, 0, 0].unique()) > 3


def test_levels_grow_worse_and_each_degradation_acts_alone(tiny_data):
    patterns = Hadamard(128)

    def error(**options):
        batch = BSDS500(**options).examples("train", 2)
        return float((cgi(patterns, batch.measure(patterns).coefficients) - block_mean(batch.scenes, 4)).std())

    errors = [error(level=level) for level in ("clean", "mild", "medium", "severe")]
    assert errors[0] < 1e-4
    assert errors == sorted(errors)
    assert error(level="severe") == errors[-1]
    assert all(1e-3 < error(level="severe", only=name) < errors[-1] for name in DEGRADATIONS)
    assert error(level="severe", without=list(DEGRADATIONS)) < 1e-4


def test_blind_training_draws_every_sample_anew():
    patterns = Hadamard(128)
    measurement = DIV2K().camera(torch.full((48, 1, 512, 512), 0.45), patterns)
    rates, noise = measurement.mask.sum(2) / 512**2, noise_level(measurement, patterns)
    assert 0.05 <= rates.min() < 0.052 < 0.06 < rates.max() <= 0.0625
    assert noise.min() < 0.02 < 0.123 < noise.max()  # mild and severe


def test_a_known_degradation_replaces_the_levels_part():
    camera = DIV2K(level="clean", camera=Camera(detector=Detector(7))).camera
    assert (camera.detector.photons, camera.optics.downsample, camera.noise_scale) == (7, 4, None)


def test_residual_shows_detail_that_the_measurement_contradicts():
    scenes, patterns = torch.rand(1, 1, 64, 64), Hadamard(16)
    measurement = Camera(optics=Optics(4))(scenes, patterns)
    unseen = 0.2 * (-1) ** torch.arange(64)
    images = torch.cat([scenes, scenes + unseen, scenes + 0.1])
    assert reprojection_residual(images, measurement, patterns).tolist() == pytest.approx([0, 0, 0.1], abs=1e-5)


def test_tv_is_tuned_as_well_as_by_a_fine_grid(tiny_data):
    patterns, batch = Hadamard(16), BSDS500(size=64, level="mild").examples("train", 3)

    def score(weight):
        restored = baseline_images(batch.measure(patterns), patterns, 4, weight)["tv"].clamp(0, 1)
        return image_scores(restored, batch.scenes)["psnr"].mean()

    assert score(tune_tv_weight(batch, patterns, 4)) > max(map(score, np.geomspace(1e-3, 1, 25))) - 0.03


@pytest.mark.parametrize("scale", [1, 2, 3, 4, 8])
def test_networks_take_any_size(scale):
    images = tiny_generator(5, 3, scale)(torch.rand(2, 5, 9, 11))
    assert images.shape == (2, 3, 9 * scale, 11 * scale)
    assert UNetDiscriminator(3, 2)(images).shape == (2, 1, 9 * scale, 11 * scale)


def test_official_layouts(tiny_data):
    data = DF2K(size=64, val_fraction=0.2)
    files = [set(data.dataset(split).files) for split in ("train", "val", "test")]
    assert sum(map(len, files)) == len(set.union(*files)) == 36
    assert len(files[2]) == 4
    assert len(BSDS500(test_set="BSD100").dataset("test")) == 3


def test_pictures_are_cut_or_mirrored_but_never_resized():
    write_photos(Path("mine"), size=(100, 40))
    write_photos(Path("test/HR"), 1, size=(100, 40))
    write_photos(Path("test/LR_bicubic"), 1)
    data = PhotoFolder(root="mine", size=64, test_set="test")
    ((field, place),) = (data.dataset("test")[index] for index in range(len(data.dataset("test"))))
    assert place.tolist() == [12, 0, 40, 64]
    assert np.array_equal(field[0, 12:52], np.array(Image.open("test/HR/0000.png").convert("L"))[:, 18:82])
    assert torch.equal(field[0, :12], field[0, 12:24].flip(0))
    first, again, other = (data.dataset("train").batch(torch.arange(4), seed)[0] for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    with pytest.raises(ValueError, match="both the training set and the test set"):
        PhotoFolder(root=".", test_set="test").dataset("train")


def test_pictures_are_decoded_once(monkeypatch):
    write_photos(Path("mine"))
    PhotoFolder(root="mine").dataset("train")
    monkeypatch.setattr("spilab.data.photos.open_image", None)
    assert PhotoFolder(root="mine", size=32).examples("train", 2).scenes.shape == (2, 1, 32, 32)


def test_a_stopped_gan_resumes_to_the_same_weights(tiny_data, vgg_file):
    options = [*TINY_SR, "--model.adversarial_share=0.75", f"--model.vgg_weights={vgg_file}", "--trainer.max_epochs=4"]
    every_epoch = "save_top_k: -1, filename: '{epoch}', dirpath: kept, save_on_train_epoch_end: true"
    saver = f"{{class_path: ModelCheckpoint, init_args: {{{every_epoch}}}}}"
    assert main(["fit", "--config=sr-compact", *options, *QUIET, f"--trainer.callbacks={saver}"]) == 0
    stopped = torch.load("kept/epoch=1.ckpt")
    assert [bool(optimizer["state"]) for optimizer in stopped["optimizer_states"]] == [True, True]
    assert stopped["global_step"] == 4
    assert Path("kept/epoch=1.ckpt").stat().st_size < 1e6  # no VGG
    assert main(["fit", "--ckpt_path=kept/epoch=1.ckpt", *QUIET]) == 0
    resumed, unbroken = weights(latest("last.ckpt")), weights("kept/epoch=3.ckpt")
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)
    head = [unbroken[f"{network}.detail.head.weight"] for network in ("generator", "averaged", "warmed_up")]
    assert len({float(weight.sum()) for weight in head}) == 3
    assert not torch.equal(
        stopped["state_dict"]["discriminator.head.0.weight"], unbroken["discriminator.head.0.weight"]
    )


def test_training_beats_bicubic_and_fine_tuning_starts_from_it(tiny_data):
    options = [*TINY_SR, "--model.adversarial_share=0", "--data.level=mild", "--model.lr=0.01"]
    checkpoint = fit(*options, "--trainer.max_epochs=60", recipe="sr-compact")
    result = scores(checkpoint)
    assert result["test/psnr"] > result["test/psnr_tv"] > result["test/psnr_bicubic"]
    assert scores(checkpoint, "--data.batch_size=1") == pytest.approx(result, rel=1e-4)
    tuned = fit(*options, f"--start_from={checkpoint}", "--model.lr=1e-7", recipe="sr-compact")
    Path(checkpoint).unlink()
    assert scores(tuned)["test/psnr"] == pytest.approx(result["test/psnr"], abs=0.01)

    assert main(["predict", "--ckpt_path", tuned, *QUIET]) == 0
    with latest("predictions.csv").open() as file:
        sizes = [Image.open(latest("predictions.csv").parent / row["image"]).size for row in csv.DictReader(file)]
    assert sizes == [(64, 50)] * 3


def test_one_detector_gives_colour(tiny_data):
    experiment = Experiment(["--config=sr-colour", "--data.level=severe", "--data.only=sampling"], logger=False)
    assert isinstance(experiment.model.patterns, Bayer)
    scene = torch.tensor([0.9, 0.5, 0.1]).view(1, 3, 1, 1).expand(1, 3, 512, 512)
    measurement = experiment.datamodule.camera(scene, experiment.model.patterns)
    assert measurement.readings.shape == (1, 1, 2 * 128**2)
    assert_close(experiment.model(measurement), scene, atol=1e-3, rtol=0)


def test_the_report_shows_the_baselines_and_the_panel(tiny_data):
    assert main(["sweep", "sr-quick", "--out=out", *TINY_SR, "--trainer.max_epochs=1"]) == 0
    page = Path("out/report.html").read_text()
    assert "<th>bicubic</th>" in page
    assert "From the left: TV + bicubic, CGI + bicubic, ours, the scene" in page
    assert list(Path("out/wandb").glob("offline-run-*/files/media/images/panel*.png"))

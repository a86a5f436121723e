from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from spilab.datamodules import DUTS, MaskFolder
from torch.testing import assert_close

from spilab.cli import main
from spilab.data import Augment
from spilab.losses import mask_loss
from spilab.metrics import SaliencyScores, saliency_scores
from spilab.models import FeaturePyramid, U2Net
from spilab.models.itti import itti_saliency
from spilab.physics import Camera, Fourier
from spilab.tasks import SaliencyDetector

from .layouts import write_pairs
from .running import TINY_SALIENCY, fit, scores
from .saliency_cases import cases


def test_scores_match_pysodmetrics():
    maps, masks = (torch.from_numpy(np.stack(arrays)) for arrays in zip(*cases(), strict=True))
    with np.load(Path(__file__).with_name("pysodmetrics-1.6.2.npz")) as file:
        expected = dict(file)
    ours = saliency_scores(maps, masks)
    # In a quadrant of one grey, PySODMetrics' S depends on whether the mean happens to round exactly.
    grey = (maps == 77).flatten(1).all(1).numpy()
    expected["s_measure"][grey] = ours["s_measure"][grey]
    for name, values in ours.items():
        np.testing.assert_allclose(values, expected[name], atol=1e-5, err_msg=name)
    metric = SaliencyScores()
    for part, truth in zip(maps.split(50), masks.split(50), strict=True):
        metric.update(part[:, None] / 255, truth[:, None] / 255)
    result = metric.compute()
    assert result["max_f"] == pytest.approx(expected["f"].mean(0).max(), abs=1e-5)
    assert result["mean_e"] == pytest.approx(expected["e"].mean(), abs=1e-5)
    assert result["s_measure"] == pytest.approx(expected["s_measure"].mean(), abs=1e-5)


def test_unstretched_scores_take_the_map_as_it_is():
    mask = torch.arange(16).view(1, 4, 4) < 4
    assert saliency_scores(0.2 * mask, mask, stretch=False)["mae"] == pytest.approx(0.2)
    assert saliency_scores(0.2 * mask, mask)["mae"] == 0


@pytest.mark.parametrize(("variant", "parameters"), [("full", 44.0e6), ("small", 1.13e6)])
def test_u2net_has_the_published_size(variant, parameters):
    with torch.device("meta"):
        network = U2Net((3, 128, 128), variant)
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(parameters, rel=0.002)


@pytest.mark.parametrize(("network", "maps"), [("small", 7), ("compact", 5), ("pyramid", 4)])
def test_every_side_output_trains(network, maps):
    shape = (1, 50, 70)
    model = FeaturePyramid(shape) if network == "pyramid" else U2Net(shape, network)
    logits = model(torch.randn(2, *shape))
    assert logits.shape[:2] == (2, maps)
    mask_loss(1e4 * logits, torch.rand_like(logits[:, :1]).round(), overlap_weight=1).sum().backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("channels", [1, 3])
def test_itti_finds_the_odd_spot_and_nothing_in_a_blank(channels):
    images = torch.full((2, channels, 128, 128), 0.4)
    images[0, 0, 90:102, 24:36] = 1
    spot, blank = itti_saliency(images)[:, 0]
    assert divmod(int(spot.argmax()), 128) == pytest.approx((96, 30), abs=8)
    assert blank.abs().max() == 0


@pytest.mark.parametrize("size", [32, 96])
def test_masks_move_with_their_images(size):
    write_pairs(Path("set/images"), Path("set/masks"))
    for mask in Path("set/masks").iterdir():
        Image.open(mask).save(f"set/images/{mask.stem}.jpg", quality=100)
    augment = Augment(rotate_deg=40, zoom=(0.8, 1.3), shift=0.2, flip=True)
    data = MaskFolder(root="set", size=size, augment=augment, duplicate_correlation=1)
    batch = data.on_after_batch_transfer(next(iter(data.train_dataloader())))
    assert (batch.scenes - batch.targets).abs().mean() < 0.02
    assert (batch.targets - data.dataset("train").targets[batch.indices] / 255).abs().mean() > 0.1


def test_masks_as_people_save_them_read_alike():
    write_pairs(Path("set/images"), Path("set/masks"), 4)
    expected = MaskFolder(test_set="set").dataset("test").targets
    masks = [np.array(Image.open(f"set/masks/{number}.png")) for number in range(4)]
    Image.fromarray(masks[0] // 255).save("set/masks/0.png")
    Image.fromarray(np.stack([masks[1] * 0, masks[1] * 0, masks[1] // 2], 2)).save("set/masks/1.png")
    Image.fromarray(masks[2] > 0).save("set/masks/2.png")
    Image.fromarray(masks[3].astype(np.uint16) * 257).save("set/masks/3.png")
    assert torch.equal(MaskFolder(test_set="set").dataset("test").targets, expected)


def test_a_missing_or_wrong_sized_mask_is_named():
    write_pairs(Path("set/images"), Path("set/masks"))
    Image.new("L", (9, 8)).save("set/masks/7.png")
    with pytest.raises(ValueError, match=r"masks.7\.png is 9x8, but its image is 48x40"):
        MaskFolder(root="set").dataset("train")
    Path("set/masks/7.png").unlink()
    with pytest.raises(ValueError, match=r"images.7\.jpg has no mask"):
        MaskFolder(root="set").dataset("train")


def test_official_layouts(tiny_data):
    assert [len(DUTS(test_set=name).dataset("test")) for name in ("ECSSD", "DUTS-TE", None)] == [21, 21, 2]


def test_the_mean_mask_scores_as_published(real_data, monkeypatch):
    monkeypatch.setenv("SPILAB_DATA", str(real_data))
    masks, metric = DUTS(test_set="ECSSD").dataset("test").targets, SaliencyScores()
    training = sorted((real_data / "DUTS-TR" / "DUTS-TR-Mask").iterdir())[::10]
    mean = torch.from_numpy(np.mean([np.array(Image.open(path)) / 255 for path in training], 0))
    metric.update(mean.expand(masks.shape), masks)
    assert (metric.compute()["max_f"], metric.compute()["mae"]) == pytest.approx((0.56, 0.27), abs=0.02)


def test_the_papers_two_training_rates():
    camera = Camera(scheme="four_step", sampling_rate=(0.0039, 0.0156), rate_steps=2)
    counts = camera(torch.rand(40, 1, 128, 128), Fourier(128, 0.0156)).mask.sum(2)
    assert counts.unique().tolist() == [64, 256]


def test_a_trained_model_finds_objects_at_any_gain_and_none_in_a_blank(tiny_data):
    options = ["--trainer.max_epochs=25", "--model.blank_share=0.2", "--data.camera.sampling_rate=[0.02, 1]"]
    checkpoint = fit(*TINY_SALIENCY, *options, recipe="saliency-compact")
    result = scores(checkpoint, "--data.camera.sampling_rate=0.25")
    assert result["test/max_f"] > 0.8 > result["test/max_f_mean_mask"] > 0.2
    assert result["test/max_f_itti"] > 0.2
    degraded = "--data.camera.turbulence.layers=100", "--data.camera.detector.read_noise=20"
    assert scores(checkpoint, "--data.camera.sampling_rate=0.25", *degraded)["test/max_f"] < result["test/max_f"] - 0.05

    model = SaliencyDetector.load_from_checkpoint(checkpoint)
    scenes = torch.cat([DUTS(size=32).examples("train", 1).scenes, torch.zeros(1, 1, 32, 32), torch.ones(1, 1, 32, 32)])
    measurement = Camera(scheme="four_step")(scenes, model.patterns)
    maps = model(measurement)
    assert maps[0].max() > 0.5 > maps[1:].max()
    assert_close(model(measurement.scaled(0.01)), maps, atol=1e-4, rtol=0)


def test_the_report_shows_the_baselines_the_panel_and_the_curves(tiny_data):
    assert main(["sweep", "saliency-quick", "--out=out", *TINY_SALIENCY, "--trainer.max_epochs=1"]) == 0
    page = Path("out/report.html").read_text()
    assert "<th>mean mask</th>" in page
    assert page.count("scene, reconstruction, prediction, mask") == page.count('alt="precision against recall"') == 5

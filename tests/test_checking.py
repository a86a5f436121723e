import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from spilab.datamodules import FashionSample

from spilab.cli import main
from spilab.lab.checking import check, check_order
from spilab.lab.imaging import reconstruct_captures
from spilab.lab.reading import read_recording
from spilab.lab.sequence import Sequence
from spilab.physics import (
    DCT,
    DST,
    Camera,
    Detector,
    Fourier,
    Hadamard,
    Illumination,
    Learned,
    RandomBinary,
    Turbulence,
)

from .instrument import oversample

WALSH = ["--patterns=hadamard", "--order=zigzag", "--size=64", "--scheme=differential"]
PATTERNS = {
    "hadamard": lambda: Hadamard(32),
    "natural": lambda: Hadamard(32, order="natural"),
    "few": lambda: Hadamard(32, count=8),
    "fourier": lambda: Fourier(32, 0.3),
    "dct": lambda: DCT(32, count=40),
    "dst": lambda: DST(32, count=15),
    "random": lambda: RandomBinary(32, count=700),
    "learned": lambda: Learned(32, count=24, init="random"),
    "blocks": lambda: Learned(32, count=128, block=8),
}


def clothes(count):
    return FashionSample(size=32).examples("test", count).scenes


def capture(sequence, scenes, noise=0.0, seed=0):
    """Volts with an offset. The noise is a share of the scene's light."""
    clean = sequence.expose(scenes).detach().double().numpy()
    light = scenes.sum((1, 2, 3)).numpy()[:, None]
    return 0.003 * (clean + noise * light * np.random.default_rng(seed).normal(size=clean.shape)) + 0.2


def kinds(readings, sequence, **options):
    return {fault.kind: fault.outcome for fault in check(readings, sequence, **options).faults}


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


@pytest.mark.parametrize("scheme", ["differential", "four_step", "direct", "raw"])
@pytest.mark.parametrize("name", PATTERNS)
def test_clean_captures_raise_nothing(name, scheme):
    spot = torch.zeros(1, 1, 32, 32)
    spot[..., 20:23, 25:28] = 1
    scenes = torch.cat([clothes(5), spot, torch.rand(1, 1, 32, 32), 1 - clothes(1) / 2])
    for references, noise in itertools.product((False, True), (0, 0.002, 0.03)):
        sequence = Sequence(PATTERNS[name](), scheme, references)
        captures = capture(sequence, scenes, noise)
        for number, readings in enumerate([*captures, captures.ravel()]):
            checked = check(readings, sequence)
            assert not checked.faults + check_order(checked.captures, sequence), (references, noise, number)


@pytest.mark.parametrize(
    ("name", "scheme"),
    [("hadamard", "differential"), ("fourier", "four_step"), ("natural", "direct"), ("random", "raw")],
)
@pytest.mark.parametrize(("lag", "sign"), [(1, 1), (2, 1), (-1, 1), (0, -1), (3, -1)])
def test_lag_and_polarity_are_mended(name, scheme, lag, sign):
    sequence = Sequence(PATTERNS[name](), scheme, references=scheme == "direct")
    (readings,) = capture(sequence, clothes(1), noise=0.0005)
    faulty = sign * np.r_[np.full(max(0, lag), np.median(readings)), readings[max(0, -lag) :]]
    checked = check(faulty, sequence)
    if scheme == "direct" and lag < 0:  # its dark frame is gone
        assert [fault.outcome for fault in checked.faults][-1] == "fatal"
        return
    assert {fault.kind for fault in checked.faults} - {"slip", "lag"} == ({"polarity"} if sign < 0 else set())
    assert len(checked.faults) == bool(lag) + (sign < 0)
    images = reconstruct_captures(np.stack([checked.require(name)[0], readings]), sequence)
    assert correlation(*images) > 0.98


@pytest.mark.parametrize("name", ["hadamard", "fourier", "dct", "dst", "learned"])
def test_the_simulators_degradations_are_no_faults_and_a_humming_lamp_is_only_drift(name):
    sequence, scenes = Sequence(PATTERNS[name]()), clothes(40)
    noisy = Camera(Turbulence(10), illumination=Illumination(0.002, 0.004, ambient=50), detector=Detector(20, 1))
    for readings in noisy(scenes, sequence.patterns).readings[:, 0].detach().numpy():
        assert not kinds(readings, sequence)
    lamp = Camera(illumination=Illumination(ambient=70, hum=30))
    for readings in lamp(scenes, sequence.patterns).readings[:, 0].detach().numpy():
        assert kinds(readings, sequence) in ({}, {"drift": "noted"})


def test_readings_are_not_moved_on_a_guess():
    sequence = Sequence(PATTERNS["learned"]())
    (readings,) = capture(sequence, clothes(1), noise=0.0005)
    assert kinds(np.r_[readings, readings[:2]], sequence) == kinds(readings[:-2], sequence) == {"count": "fatal"}
    assert kinds(np.roll(readings, 1), sequence) == {"misfit": "fatal"}
    assert kinds(np.r_[0.2, readings], sequence) == {"slip": "mended"}


def test_faults_in_the_light():
    sequence = Sequence(Hadamard(32))
    (readings,) = capture(sequence, clothes(1), noise=0.0005)
    place = np.arange(len(readings))
    assert kinds(np.where((place > 900) & (place < 930), 0.2, readings), sequence) == {"dropout": "mended"}
    assert kinds(np.where((place > 900) & (place < 1230), 0.2, readings), sequence)["dropout"] == "fatal"
    assert kinds(readings.clip(max=np.quantile(readings, 0.6)), sequence)["clipping"] == "fatal"
    assert kinds(np.r_[readings[:200], readings[201:], readings[-1]], sequence) == {"slip": "fatal"}
    for wrong in (readings[:-1], readings[:1000], np.r_[readings, readings[:700]]):
        assert kinds(wrong, sequence) == {"count": "fatal"}
    assert kinds(readings, Sequence(Hadamard(16))) == {"count": "fatal"}
    assert "fatal" in kinds(np.where(place > 1024, 0.2, readings), sequence).values()
    assert "misfit" in kinds(np.random.default_rng(0).random(len(readings)), sequence)
    assert kinds(0 * readings, sequence) == {"dropout": "fatal"}

    clipped = check(readings.clip(max=0.95 * readings.max()), sequence)
    assert [(fault.kind, fault.readings) for fault in clipped.faults] == [("clipping", (0,))]
    assert clipped.captures[0, 0] == pytest.approx(readings[0], rel=0.003)
    fading = 0.2 + (readings - 0.2) * np.linspace(1, 0.7, len(readings))
    assert kinds(fading, sequence) == {"drift": "noted"}
    np.testing.assert_allclose(check(fading, sequence, undrift=True).captures[0], readings, rtol=0.01)


@pytest.mark.parametrize("scheme", ["differential", "direct", "raw"])
@pytest.mark.parametrize("references", [False, True])
@pytest.mark.parametrize("patterns", [Hadamard(8), DST(8), RandomBinary(8, count=200)], ids=type)
def test_images_do_not_depend_on_the_offset(patterns, scheme, references):
    sequence, scene = Sequence(patterns, scheme, references), torch.nn.functional.avg_pool2d(clothes(1), 4)
    image = reconstruct_captures(capture(sequence, scene) + 5, sequence)
    assert correlation(image, scene) > (0.999 if references or scheme == "differential" else 0.9)


def reconstruct(*args):
    assert main(["reconstruct", *map(str, args), "--out=image.npy"]) == 0
    return np.load("image.npy")


def test_from_a_free_running_scope_to_an_image():
    sequence, rng = Sequence(Hadamard(16)), np.random.default_rng(0)
    scene = torch.nn.functional.avg_pool2d(clothes(1), 2)
    loops = np.tile(capture(sequence, scene)[0], 4)[333:-100]
    signal, trigger = oversample(loops, 9.7, rng, noise=0.001)
    table = np.c_[np.arange(len(signal)) / 97000, signal, trigger]
    np.savetxt("scope.csv", table, delimiter=",", header="Time (s),CH1,CH2", comments="")
    options = ["scope.csv", "--patterns=hadamard", "--size=16", "--average"]
    assert correlation(reconstruct(*options, "--trigger=CH2", "--loop"), scene) > 0.99
    assert correlation(reconstruct(*options, "--column=CH1", "--pattern-rate-hz=10000"), scene) > 0.99


def test_a_mirrored_modulator_and_every_image_format():
    scene = torch.rand(1, 1, 4, 8)
    np.savetxt("capture.txt", Sequence(Hadamard((8, 4))).expose(scene.flip(2).mT)[0])
    options = ["capture.txt", "--patterns=hadamard", "--size", "8", "4", "--transpose", "--flip=vertical"]
    np.testing.assert_allclose(reconstruct(*options), scene[0, 0], atol=1e-4)
    for name in ("image.tif", "image.png"):
        assert main(["reconstruct", *options, f"--out={name}"]) == 0
        assert correlation(Image.open(name), scene) > 0.9999
    assert correlation(reconstruct(*options, "--method=tv"), scene) > 0.99


@pytest.mark.parametrize(("name", "drift", "early"), [("ala1_181125", "22%", 0.74), ("usaf1_271125", "32%", 0.86)])
def test_real_walsh_captures(name, drift, early, real_data, capsys):
    folder = real_data.parent / "captures" / "walsh64"
    path, expected = folder / f"{name}.txt", np.load(folder / "expected.npz")[name]
    assert correlation(reconstruct(path, *WALSH), expected) > 0.999
    assert correlation(reconstruct(path, *WALSH, "--count=410", "--first=820"), expected) == pytest.approx(
        early, abs=0.01
    )
    np.save("slipped.npy", read_recording(path).readings(None)[1:])
    capsys.readouterr()
    assert correlation(reconstruct("slipped.npy", *WALSH), expected) > 0.999
    assert "slip" in capsys.readouterr().err
    reconstruct(path, *WALSH, "--order=cake_cutting")
    assert "--order zigzag" in capsys.readouterr().err
    assert main(["check", str(path), *WALSH]) == 1
    report = capsys.readouterr().out
    assert f"falls by {drift}" in report
    assert ("readings 8172-8179" in report) == name.startswith("usaf")
    assert Image.open(f"{name}-check.png").size > (0, 0)


def test_the_other_real_captures(real_data, capsys):
    folder = real_data.parent / "captures"
    path = folder / "hadamard32" / "Car_boat_roi_257_data.mat"
    expected = np.load(folder / "hadamard32" / "expected.npz")["reconstruction"]
    assert correlation(reconstruct(path, f"--patterns={path}:vecs", "--scheme=signed"), expected) > 0.999
    folder = folder / "random-lagged"
    image = reconstruct(folder / "patterns76.txt", f"--patterns={folder}/patterns76_regenerated.npz", "--scheme=direct")
    assert correlation(image, np.load(folder / "expected.npz")["lag1_correct"]) > 0.999
    assert "reading k+1 belongs to frame k" in capsys.readouterr().err
    assert main(["check", str(folder / "patterns38.txt")]) == 1
    assert "readings 1186-1309" in capsys.readouterr().out
    assert Path("patterns38-check.png").exists()

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from spilab.cli import main
from spilab.lab.display import Display
from spilab.lab.frames import export_frames, split_loads
from spilab.lab.manifest import read_manifest
from spilab.lab.sequence import Sequence
from spilab.physics import Bayer, Camera, Fourier, Hadamard

from . import instrument, plugins
from .families import FAMILIES, scenes


def export(*args):
    assert main(["export", "patterns", "--out=out", *args]) == 0
    return read_manifest("out")


@pytest.mark.parametrize("kind", ["bmp", "png", "npy", "mat", "packed"])
def test_frames_read_back_give_the_simulators_readings(kind):
    layout = "--resolution=45x30", "--offset=5,2", "--macropixel=3", "--load-size=15"
    export("--patterns=hadamard", "--size", "4", "8", "--order=zigzag", f"--format={kind}", *layout)
    x = torch.rand(2, 1, 4, 8)
    expected = Camera()(x, Hadamard((4, 8), order="zigzag")).readings[:, 0]
    np.testing.assert_allclose(instrument.measure("out", x), expected, atol=1e-4)
    frames, display = instrument.read_frames("out")
    assert frames.shape == (64, 30, 45)
    assert frames[0, 2:14, 5:29].all()
    assert [load["frames"] for load in display["loads"]] == [14, 14, 14, 14, 8]
    if kind in ("bmp", "png"):
        assert Image.open(f"out/load_001/000014.{kind}").mode == "1"


@pytest.mark.parametrize("scheme", ["differential", "four_step", "direct", "raw"])
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_and_scheme_survives_the_round_trip(name, scheme):
    patterns = FAMILIES[name]()
    x, colour = scenes(patterns), isinstance(patterns, Bayer)
    x = x if colour else x[:, :1]
    display = Display.fitted(patterns.size, macropixel=1 if colour else 12, bits=8 if colour else 1)
    export_frames(Sequence(patterns, scheme, references=True), display, Path("out"), "npy")
    expected, readings = Camera(scheme=scheme)(x, patterns), instrument.measure("out", x)
    found = read_manifest("out").measurement(torch.from_numpy(readings + 1000))
    torch.testing.assert_close(found.coefficients, expected.coefficients.float(), atol=0.15, rtol=0)
    assert found.mask.all()


def test_a_dithered_frame_and_its_complement_light_each_mirror_once():
    sequence = export("--patterns=fourier", "--size=8", "--macropixel=5", "--format=packed")
    frames, _ = instrument.read_frames("out")
    assert (frames[sequence.places(1)] + frames[sequence.places(-1)] == 1).all()


def test_gamma_is_compensated():
    export("--patterns=fourier", "--size=16", "--count=9", "--gamma=2.2")
    x = torch.rand(1, 1, 16, 16)
    expected = Camera(scheme="four_step")(x, Fourier(16, count=9)).readings[:, 0]
    np.testing.assert_allclose(instrument.measure("out", x, gamma=2.2), expected, rtol=0.004, atol=1e-3)


def test_loads_never_part_a_pair():
    sequence = Sequence(Fourier(8), "four_step", references=True)
    for most in range(4, 20):
        loads = split_loads(sequence, most)
        assert [frame for load in loads for frame in load] == list(range(len(sequence)))
        assert all(len(load) <= most and sequence.sign[load.start : load.stop].sum() == 0 for load in loads)
    with pytest.raises(ValueError, match="whole pair"):
        split_loads(sequence, 3)


def test_memory_does_not_grow_with_the_frames():
    tracemalloc.start()
    export("--patterns=hadamard", "--size=16", "--resolution=1024x768", "--format=packed")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert Path("out/frames.bin").stat().st_size == 512 * 1024 * 768 // 8 > 4 * peak


def test_a_users_own_family_needs_no_class_on_the_lab_pc():
    export_frames(Sequence(plugins.Rows(4)), Display.fitted((4, 4)), Path("out"), "png")
    assert "plugins" not in Path("out/manifest.json").read_text()
    assert torch.equal(read_manifest("out").patterns.render(), plugins.Rows(4).render())


@pytest.mark.parametrize(
    ("args", "word"),
    [
        (["--resolution=30x20", "--macropixel=3"], "do not fit"),
        (["--patterns=dct"], "macropixel of at least 4"),
        (["--gamma=2.2", "--bits=1"], "8 bits"),
        (["--format=packed", "--bits=8"], "one bit"),
        (["--out=."], "not empty"),
    ],
)
def test_what_cannot_be_shown_is_refused(args, word, capsys):
    Path("mine.txt").touch()
    assert main(["export", "patterns", "--patterns=hadamard", "--size=8", *args]) == 2
    assert word in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["mine.txt"]


@pytest.mark.parametrize(
    ("change", "word"),
    [({"scheme": "direct"}, "fingerprint"), ({"format_version": 2}, "upgrade"), ({"patterns": 1}, "damaged")],
)
def test_an_edited_manifest_is_refused(change, word):
    export("--patterns=hadamard", "--size=4")
    path = Path("out/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=word):
        read_manifest(path)

import csv
import functools
import gzip
import hashlib
import http.server
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from spilab.datamodules import DOTA, MNIST, NWPU, FashionSample, ImageFolder, UCMerced

from spilab.data import Augment, ImageFiles
from spilab.data.loading import Shards
from spilab.data.splits import hold_out
from spilab.images import open_image
from spilab.physics import Camera, Detector, Hadamard, Turbulence

from .layouts import write_class_folders, write_idx

SPLITS = ("train", "val", "test")


def test_bundled_sample_has_disjoint_splits():
    data = FashionSample()
    hashes = [{image.numpy().tobytes() for image in data.dataset(split).images} for split in SPLITS]
    assert [len(part) for part in hashes] == [4500, 500, 1000]
    assert len(set.union(*hashes)) == 6000


def test_mnist_reads_what_torchvision_reads(tmp_path):
    write_idx(tmp_path / "MNIST" / "raw")
    compressed = MNIST(root="MNIST", val_fraction=0).dataset("train")
    for path in list((tmp_path / "MNIST" / "raw").iterdir()):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    expected = torchvision.datasets.MNIST(tmp_path)
    for scenes in (compressed, MNIST(root="MNIST", val_fraction=0).dataset("train")):
        assert torch.equal(scenes.images[:, 0], expected.data)
        assert torch.equal(scenes.targets, expected.targets)


def test_truncated_mnist_file_is_named(tmp_path):
    write_idx(tmp_path / "idx")
    file = tmp_path / "idx" / "train-images-idx3-ubyte.gz"
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(ValueError, match=file.name):
        MNIST(root="idx").dataset("train")


def test_missing_mnist_is_downloaded_or_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("SPILAB_CACHE", str(tmp_path / "cache"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(torchvision.datasets.MNIST, "mirrors", [f"http://127.0.0.1:{server.server_port}/"])
        with pytest.raises(FileNotFoundError, match=r"Get it from .*MNIST/raw.*SPILAB_DATA.*failed"):
            MNIST().dataset("test")
        write_idx(tmp_path / "mirror")
        files = [(path.name, hashlib.md5(path.read_bytes()).hexdigest()) for path in (tmp_path / "mirror").iterdir()]
        monkeypatch.setattr(torchvision.datasets.MNIST, "resources", files)
        assert len(MNIST().dataset("test")) == 31
        server.shutdown()
    assert len(MNIST().dataset("test")) == 31


@pytest.mark.parametrize("module", [UCMerced, NWPU, DOTA, ImageFolder])
def test_missing_data_says_what_is_expected(module):
    with pytest.raises(FileNotFoundError, match=r"layout.*SPILAB_DATA"):
        module().dataset("train")


def test_scores_do_not_depend_on_the_batch_size(tiny_data):
    def readings(batch_size):
        data = MNIST(size=32, camera=Camera(Turbulence(10), detector=Detector(read_noise=1)), batch_size=batch_size)
        return torch.cat(
            [data.on_after_batch_transfer(b).measure(Hadamard(32, 0.1)).readings for b in data.test_dataloader()]
        )

    torch.testing.assert_close(readings(4), readings(31), atol=1e-3, rtol=0)


@given(st.integers(3, 200), st.integers(1, 64), st.integers(1, 3))
def test_shards(length, batch_size, ranks):
    def requests(epoch):
        return [list(Shards(length, batch_size, 0, rank, ranks, epoch)) for rank in range(ranks)]

    assert sorted(i for shard in requests(None) for request in shard for i in request.indices.tolist()) == list(
        range(length)
    )
    training = requests(lambda: 0)
    seen = [i for shard in training for request in shard for i in request.indices.tolist()]
    assert len({len(shard) for shard in training}) == 1
    assert length - ranks * batch_size < len(seen) == len(set(seen))
    seeds = [request.seed for shard in training + requests(lambda: 1) for request in shard]
    assert len(seeds) == len(set(seeds))


@pytest.mark.parametrize("size", [32, 80])
def test_augmentation_is_seeded_fresh_each_epoch_and_only_for_training(tiny_data, monkeypatch, size):
    def scenes(split, epoch=0, **settings):
        data = UCMerced(size=size, batch_size=8, **settings)
        monkeypatch.setattr(data, "_epoch", lambda: epoch)
        batches = [data.on_after_batch_transfer(batch) for batch in getattr(data, f"{split}_dataloader")()]
        return torch.cat([b.scenes for b in batches])[torch.cat([b.indices for b in batches]).argsort()]

    augment = Augment(30, (0.8, 1.2), 0.1, flip=True, contrast=0.1)
    first = scenes("train", augment=augment)
    assert torch.equal(first, scenes("train", augment=augment, workers=2))
    assert (first != scenes("train", epoch=1, augment=augment)).flatten(1).any(1).all()
    assert torch.equal(scenes("test", augment=augment), scenes("test"))


def test_both_augmenters_draw_the_same_geometry():
    dot = torch.zeros(600, 1, 64, 64)
    dot[..., 30:34, 42:46] = 1
    augment = Augment(rotate_deg=40, zoom=(1.0, 1.5), shift=0.05)
    moments = []
    for images, _ in (augment.batched(dot, torch.zeros(1), 0), augment.one_by_one(dot, torch.zeros(1), 0)):
        centres = torch.stack([images.sum(axis)[:, 0] @ torch.arange(64.0) for axis in (2, 3)]) / images.sum((1, 2, 3))
        moments.append(torch.cat([centres.mean(1), centres.std(1)]))
    torch.testing.assert_close(*moments, atol=0.8, rtol=0)


def test_every_way_of_saving_a_picture_gives_the_same_pixels(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 20), np.uint8)
    grey, exif = Image.fromarray(pixels), Image.Exif()
    exif[274] = 6
    deep = pixels.astype(np.uint16) * 257
    versions = {
        "rgb.bmp": grey.convert("RGB"),
        "rgba.PNG": grey.convert("RGBA"),
        "alpha.png": grey.convert("LA"),
        "palette.png": grey.convert("P"),
        "cmyk.tif": grey.convert("CMYK"),
        "16.png": Image.fromarray(deep),
        "16.TIF": Image.fromarray(deep.astype(">u2")),
        "16.pgm": Image.fromarray(deep),
        "12.tif": Image.fromarray((pixels * (4095 / 255)).round().astype(np.uint16)),
        "8-in-16.png": Image.fromarray(pixels.astype(np.uint16)),
        "float.tiff": Image.fromarray(pixels.astype(np.float32) / 255),
    }
    for name, image in versions.items():
        image.save(tmp_path / name)
    grey.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    for name in [*versions, "turned.png"]:
        assert np.array_equal(open_image(tmp_path / name, 1), pixels), name


def test_a_dark_16_bit_image_stays_dark_among_bright_ones(tmp_path):
    write_class_folders(tmp_path / "set")
    for name, level in (("beach00", 4095), ("beach01", 160)):
        Image.fromarray(np.full((9, 9), level, np.uint16)).save(tmp_path / "set" / "beach" / f"{name}.tif")
    assert ImageFolder(root="set")._decoded["images"][:2].mean((1, 2, 3)).tolist() == [255, 10]


def test_stray_files_are_ignored_and_a_corrupt_image_is_named(tmp_path):
    write_class_folders(tmp_path / "set", suffix=".JPG")
    for stray in (
        ".DS_Store",
        "beach/.DS_Store",
        "beach/._beach00.JPG",
        "beach/Thumbs.db",
        "__MACOSX/a.jpg",
        ".cache/a.png",
    ):
        (tmp_path / "set" / stray).parent.mkdir(exist_ok=True)
        (tmp_path / "set" / stray).write_bytes(b"junk")
    data = ImageFolder(root="set")
    assert data.classes == ["beach", "forest", "river"]
    assert [len(data.dataset(split)) for split in SPLITS] == [24, 3, 3]
    damaged = tmp_path / "set" / "river" / "river03.JPG"
    damaged.write_bytes(damaged.read_bytes()[:700])
    with pytest.raises(ValueError, match=r"river03\.JPG"):
        ImageFolder(root="set").dataset("train")


def test_folders_named_train_and_test_are_not_classes(tmp_path):
    for part in ("train", "test"):
        write_class_folders(tmp_path / "set" / part)
    with pytest.raises(ValueError, match="not class folders"):
        ImageFolder(root="set").dataset("train")


def test_cache_decodes_once_even_for_trials_that_start_together_and_notices_changes(tmp_path, monkeypatch):
    write_class_folders(tmp_path / "set")
    decoded, decode = [], ImageFiles._decode
    monkeypatch.setattr(ImageFiles, "_decode", lambda *args: decoded.append(args) or decode(*args))

    def brightest(_=None):
        data = ImageFolder(root="set")
        return max(data.dataset(split).images.flatten(1).amin(1).max().item() for split in SPLITS)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(brightest, range(4))) < 255
    assert len(decoded) == 30
    Image.new("L", (40, 40), 255).save(tmp_path / "set" / "beach" / "beach04.tif")
    assert brightest() == 255


@pytest.mark.parametrize("seed", range(4))
def test_duplicates_and_chips_of_one_source_stay_together(tmp_path, seed):
    write_class_folders(tmp_path / "set", count=30, suffix=".png")
    for name in ("beach", "forest", "river"):
        folder = tmp_path / "set" / name
        for number in range(30):
            Image.open(folder / f"{name}{number:02}.png").save(folder / f"copy-{number}.jpg", quality=90)
            (folder / f"{name}{number:02}.png").rename(folder / f"{number:03}_{len(name)}.png")
    data = ImageFolder(root="set", split_seed=seed)
    sides = {}
    for chip, split in zip(data.chips, data.splits, strict=True):
        sides.setdefault(int(chip.path.stem.removeprefix("copy-").split("_")[0]), set()).add(split)
    assert all(len(side) == 1 for side in sides.values())
    assert (data.splits == "test").sum() == 18


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30)), min_size=1, max_size=80), st.integers(0, 9))
def test_groups_stay_whole_and_every_class_stays_in_training(samples, seed):
    labels, groups = np.array(samples).T
    parts = hold_out(labels, groups, (0.2, 0.1), seed)
    assert all(len(set(parts[groups == group])) == 1 for group in groups)
    assert set(labels[parts < 0]) == set(labels)
    assert np.array_equal(parts == 0, hold_out(labels, groups, (0.2, 0.0), seed) == 0)


def test_chips_are_cut_around_their_objects(tiny_data):
    data = NWPU(size=20, val_fraction=0)
    assert data.classes == ["airplane", "vehicle"]
    source = np.array(Image.open(data.chips[list(data.splits).index("test")].path).convert("L"))
    assert np.array_equal(data.dataset("test").images[0, 0], source[15:35, 8:28])
    assert DOTA().classes == ["plane", "ship"]
    assert len(DOTA(voc="VOCdevkit/VOC2007", categories=["ship", "voc-cat"]).chips) == 20


def test_label_files_as_windows_saves_them_and_a_bad_line(tiny_data, tmp_path):
    shutil.copytree(tiny_data / "DOTA", tmp_path / "DOTA")
    path = tmp_path / "DOTA" / "labelTxt" / "003.txt"
    path.write_text(path.read_text() + "\n\n", "utf-8-sig", newline="\r\n")
    assert [chip[1:] for chip in DOTA(root="DOTA").chips] == [chip[1:] for chip in DOTA().chips]
    path.write_text("1 2 3 plane\n")
    with pytest.raises(ValueError, match=r"003\.txt, line 1"):
        DOTA(root="DOTA").dataset("train")


def test_real_uc_merced_split(real_data):
    data = UCMerced(root=str(real_data / "UCMerced_LandUse"))
    assert data.dataset("test").targets.bincount().tolist() == [10] * 21
    side = {
        chip.path.relative_to(real_data).as_posix(): split for chip, split in zip(data.chips, data.splits, strict=True)
    }
    with (real_data / "near_duplicates.csv").open() as file:
        pairs = [row for row in csv.DictReader(file) if row["file_a"] in side]
    assert pairs
    assert all(side[row["file_a"]] == side[row["file_b"]] for row in pairs)


def test_real_chips_split_by_source_and_match_the_official_layout(real_data):
    folder = ImageFolder(root=str(real_data / "NWPU-VHR-10-chips"), size=32)
    assert len({(chip.path.name[:3], split) for chip, split in zip(folder.chips, folder.splits, strict=True)}) == 650
    official = NWPU(root=str(real_data / "NWPU VHR-10 dataset"), size=32)
    assert len(official.chips) == 301
    matches = []
    for chip, image in zip(official.chips, official._decoded["images"], strict=True):
        same = [i for i, other in enumerate(folder.chips) if (other.source, other.label) == (chip.source, chip.label)]
        matches.append(max(np.corrcoef(image.ravel(), folder._decoded["images"][i].ravel())[0, 1] for i in same))
    assert np.median(matches) > 0.95


def test_real_layout_samples(real_data):
    data = DOTA(root=str(real_data / "DOTA"), voc=str(real_data / "VOCdevkit" / "VOC2007"))
    assert {"ship", "voc-dog"} <= set(data.classes)
    assert sum(len(data.dataset(split)) for split in SPLITS) == len(data.chips) > 800
    resisc = ImageFolder(root=str(real_data / "layout-samples" / "NWPU-RESISC45"))
    assert resisc.dataset("test").images.shape == (10, 1, 128, 128)
    assert len({chip.source for chip in resisc.chips}) == 50

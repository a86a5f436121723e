"""Tiny generated data sets in the official layouts."""

import gzip
import struct

import numpy as np
from PIL import Image


def picture(label, rng, size=(40, 40)):
    """Noise over a stripe whose place tells the class."""
    pixels = rng.integers(0, 200, size)
    pixels[4 * (label % 7) : 4 * (label % 7) + 3] += 55
    return pixels.astype(np.uint8)


def write_idx(folder, train=120, test=31):
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True)
    for part, count in (("train", train), ("t10k", test)):
        labels = (np.arange(count) % 10).astype(np.uint8)
        images = np.stack([picture(label, rng, (28, 28)) for label in labels])
        for kind, array in (("images-idx3", images), ("labels-idx1", labels)):
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            (folder / f"{part}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))


def write_class_folders(root, classes=("beach", "forest", "river"), count=10, suffix=".tif"):
    rng = np.random.default_rng(0)
    for label, name in enumerate(classes):
        (root / name).mkdir(parents=True)
        for number in range(count):
            Image.fromarray(picture(label, rng)).save(root / name / f"{name}{number:02}{suffix}")


def write_detection_set(images, labels, lines, suffix):
    rng = np.random.default_rng(0)
    images.mkdir(parents=True)
    labels.mkdir(parents=True)
    for number in range(10):
        Image.fromarray(picture(0, rng, (60, 80))).convert("RGB").save(images / f"{number:03}.png")
        (labels / f"{number:03}{suffix}").write_text(lines)


def write_photos(folder, count=12, size=(70, 50), seed=0):
    """Blocks of random colour."""
    rng = np.random.default_rng([seed, *folder.name.encode()])
    folder.mkdir(parents=True)
    for number in range(count):
        blocks = Image.fromarray(rng.integers(0, 256, (7, 7, 3), np.uint8))
        blocks.resize(size, Image.Resampling.NEAREST).save(folder / f"{number:04}.png")


def write_pairs(images, masks, count=21):
    """A bright box on noise, and its mask."""
    rng = np.random.default_rng(list(images.name.encode()))
    images.mkdir(parents=True)
    masks.mkdir(parents=True)
    for number in range(count):
        mask, (top, left) = np.zeros((40, 48), np.uint8), rng.integers(0, 24, 2)
        mask[top : top + 14, left : left + 20] = 255
        Image.fromarray((mask // 3 + rng.integers(0, 170, mask.shape)).astype(np.uint8)).save(images / f"{number}.jpg")
        Image.fromarray(mask).save(masks / f"{number}.png")


def write_everything(root):
    for folder in ("BSDS500/data/images/train", "DIV2K/DIV2K_train_HR", "DIV2K/DIV2K_valid_HR", "Flickr2K/Flickr2K_HR"):
        write_photos(root / folder)
    for folder in ("BSDS500/data/images/val", "Set5", "Set14"):
        write_photos(root / folder, 3)
    for name in ("DUTS-TR", "DUTS-TE"):
        write_pairs(root / name / f"{name}-Image", root / name / f"{name}-Mask")
    write_pairs(root / "ECSSD" / "images", root / "ECSSD" / "ground_truth_mask")
    write_idx(root / "MNIST" / "raw")
    write_idx(root / "FashionMNIST" / "raw")
    write_class_folders(root / "UCMerced_LandUse" / "Images")
    nwpu = root / "NWPU VHR-10 dataset"
    write_detection_set(
        nwpu / "positive image set", nwpu / "ground truth", "( 10, 20),(26, 30),1 \n(50,30),(78,58),10\n", ".txt"
    )
    dota = (
        "imagesource:GoogleEarth\ngsd:0.1\n10 10 30 12 28 30 8 28 plane 0\n40.5 9 70 9 70 40 40.5 40 "
        "ship 0\n1 1 5 1 5 5 1 5 ship 1\n"
    )
    write_detection_set(root / "DOTA" / "images", root / "DOTA" / "labelTxt", dota, ".txt")
    voc = root / "VOCdevkit" / "VOC2007"
    box = "<bndbox><xmin>5</xmin><ymin>25</ymin><xmax>35</xmax><ymax>55</ymax></bndbox>"
    write_detection_set(
        voc / "JPEGImages",
        voc / "Annotations",
        f"<annotation><object><name>cat</name>{box}</object></annotation>",
        ".xml",
    )
    for path in (voc / "JPEGImages").iterdir():
        path.rename(path.with_suffix(".jpg"))


def write_hub(cache):
    import timm
    import torch
    from safetensors.torch import save_file
    from torchvision.models.vgg import cfgs, make_layers

    torch.manual_seed(0)
    vgg = make_layers(cfgs["D"]).state_dict(prefix="features.")
    vgg = {name: torch.nn.init.kaiming_normal_(value) if value.ndim > 1 else value for name, value in vgg.items()}
    files = {}
    for name, weights in (("vgg16.tv_in1k", vgg), ("resnet18.a1_in1k", timm.create_model("resnet18").state_dict())):
        model = cache / f"models--timm--{name}"
        for folder in ("refs", "snapshots/0"):
            (model / folder).mkdir(parents=True)
        (model / "refs" / "main").write_text("0")
        files[name] = model / "snapshots" / "0" / "model.safetensors"
        save_file(weights, files[name])
    return files

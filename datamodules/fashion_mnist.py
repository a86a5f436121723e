"""Fashion-MNIST (Xiao, Rasul and Vollgraf; MIT licence, see fashion_sample.txt)."""

from pathlib import Path
from typing import ClassVar

import numpy as np

from .mnist import MNIST


class FashionMNIST(MNIST):
    """60,000 training and 10,000 test pictures of clothes, 28 px."""

    folder = "FashionMNIST"
    homepage = "https://github.com/zalandoresearch/fashion-mnist"
    classes: ClassVar[list[str]] = [
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ]


class FashionSample(FashionMNIST):
    """The first 5,000 training and 1,000 test images of Fashion-MNIST, which ship with spilab."""

    def read(self, test: bool) -> tuple[np.ndarray, np.ndarray]:
        part = "test" if test else "train"
        with np.load(Path(__file__).with_name("fashion_sample.npz")) as sample:
            return sample[f"{part}_images"], sample[f"{part}_labels"]

"""One DataModule a data set."""

from .dota import DOTA
from .fashion_mnist import FashionMNIST, FashionSample
from .image_folder import ImageFolder
from .mnist import MNIST
from .nwpu import NWPU
from .uc_merced import UCMerced

__all__ = ["DOTA", "MNIST", "NWPU", "FashionMNIST", "FashionSample", "ImageFolder", "UCMerced"]

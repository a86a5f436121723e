"""One DataModule a data set."""

from .bsds import BSDS500
from .captures import Captures
from .df2k import DF2K, DIV2K, Flickr2K
from .dota import DOTA
from .duts import DUTS
from .fashion_mnist import FashionMNIST, FashionSample
from .image_folder import ImageFolder
from .mask_folder import MaskFolder
from .mnist import MNIST
from .nwpu import NWPU
from .photo_folder import PhotoFolder
from .uc_merced import UCMerced

__all__ = [
    "BSDS500",
    "DF2K",
    "DIV2K",
    "DOTA",
    "DUTS",
    "MNIST",
    "NWPU",
    "Captures",
    "FashionMNIST",
    "FashionSample",
    "Flickr2K",
    "ImageFolder",
    "MaskFolder",
    "PhotoFolder",
    "UCMerced",
]

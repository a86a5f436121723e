"""Plain networks. A classifier is built as `Network(shape, classes)`, where `shape` is that of one sample's input."""

from .conv1d_mlp import Conv1dMLP
from .convnet import ConvNet
from .discriminator import UNetDiscriminator
from .front_ends import Backprojection, Coefficients, GhostImage, TimedCoefficients
from .hybrid_ctnet import HybridCTNet
from .mlp import MLP
from .pretrained import Pretrained
from .pyramid import FeaturePyramid
from .rrdb import RRDBNet
from .svm import SupportVectorMachine
from .u2net import U2Net
from .vision import MobileNetV3, ViT

__all__ = [
    "MLP",
    "Backprojection",
    "Coefficients",
    "Conv1dMLP",
    "ConvNet",
    "FeaturePyramid",
    "GhostImage",
    "HybridCTNet",
    "MobileNetV3",
    "Pretrained",
    "RRDBNet",
    "SupportVectorMachine",
    "TimedCoefficients",
    "U2Net",
    "UNetDiscriminator",
    "ViT",
]

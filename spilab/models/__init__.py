"""Plain networks. A classifier is built as `Network(shape, classes)`, where `shape` is that of one sample's input."""

from .conv1d_mlp import Conv1dMLP
from .convnet import ConvNet
from .front_ends import Backprojection, Coefficients, GhostImage, TimedCoefficients
from .hybrid_ctnet import HybridCTNet
from .mlp import MLP
from .svm import SupportVectorMachine
from .vision import MobileNetV3, Pretrained, ViT

__all__ = [
    "MLP",
    "Backprojection",
    "Coefficients",
    "Conv1dMLP",
    "ConvNet",
    "GhostImage",
    "HybridCTNet",
    "MobileNetV3",
    "Pretrained",
    "SupportVectorMachine",
    "TimedCoefficients",
    "ViT",
]

"""Plain networks. A classifier is built as `Network(shape, classes)`, where `shape` is that of one sample's input."""

from .convnet import ConvNet
from .front_ends import Backprojection, Coefficients, GhostImage
from .hybrid_ctnet import HybridCTNet
from .mlp import MLP
from .svm import SupportVectorMachine
from .vision import MobileNetV3, Pretrained, ViT

__all__ = [
    "MLP",
    "Backprojection",
    "Coefficients",
    "ConvNet",
    "GhostImage",
    "HybridCTNet",
    "MobileNetV3",
    "Pretrained",
    "SupportVectorMachine",
    "ViT",
]

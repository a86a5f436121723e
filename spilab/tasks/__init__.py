"""LightningModules. Each owns the patterns, and sees the world only through `batch.measure`."""

from .base import Task
from .classification import Classifier, SVMClassifier
from .saliency import SaliencyDetector
from .super_resolution import SuperResolver

__all__ = ["Classifier", "SVMClassifier", "SaliencyDetector", "SuperResolver", "Task"]

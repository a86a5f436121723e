"""LightningModules. Each owns the patterns, and sees the world only through `batch.measure`."""

from .base import Task
from .classification import Classifier, SVMClassifier

__all__ = ["Classifier", "SVMClassifier", "Task"]

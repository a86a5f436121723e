"""Image-free classification."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassConfusionMatrix

from ..analysis import multiply_adds
from ..data import Batch, SceneDataModule, Split
from ..models import MLP, Backprojection, Coefficients, SupportVectorMachine
from ..models.layers import channels_last
from ..physics import Measurement, Patterns
from ..physics.numerics import no_autocast
from .base import FrontEnd, Task
from .stream_scoring import score_stream

Network = Callable[[tuple[int, ...], int], nn.Module]


class Classifier(Task):
    """Names the class of a scene from its measurement.

    Args:
        patterns: What the modulator shows, fixed or learned.
        classes: The classes' names. The command line takes them from the data.
        network: A class built as `network(shape, classes)`; in Python, a `functools.partial` sets its options.
        front_end: Turns the measurement into the network's input.
        channels: Colour channels of the scenes. The command line takes them from the data.
        mixup_alpha: Trains on blends of two scenes and their targets, with Beta(alpha, alpha) weights. 0 is off.
        label_smoothing: Share of each training target spread over all classes.
        symmetric: In evaluation, average the logits over the eight turns and mirror images of the front end's map.
            For scenes with no upright, such as aerial ones.
    """

    scores = ("accuracy", "balanced_accuracy", "loss", "pass_accuracy")

    def __init__(
        self,
        patterns: Patterns,
        classes: list[str],
        network: Network = MLP,
        front_end: FrontEnd = Coefficients,
        channels: int = 1,
        mixup_alpha: float = 0.0,
        label_smoothing: float = 0.0,
        symmetric: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(patterns, **kwargs)
        if mixup_alpha < 0 or not 0 <= label_smoothing < 1:
            raise ValueError(
                f"mixup_alpha must be at least 0, and label_smoothing from 0 to below 1; got {mixup_alpha}, "
                f"{label_smoothing}"
            )
        self.classes, self.channels, self.label_smoothing = list(classes), channels, label_smoothing
        self.front_end = front_end(patterns, channels)
        self.input_shape: tuple[int, ...] = self.front_end.shape  # type: ignore[assignment]
        self.symmetric = symmetric
        if symmetric and not (isinstance(self.front_end, Backprojection) and patterns.size[0] == patterns.size[1]):
            raise ValueError("symmetric needs square scenes and the front end Backprojection or GhostImage")
        self.network = channels_last(network(self.input_shape, len(classes)))
        self.mixup = None
        if mixup_alpha:
            from torchvision.transforms.v2 import MixUp

            self.mixup = MixUp(alpha=mixup_alpha, num_classes=len(classes))
        self.counts = MulticlassConfusionMatrix(len(classes), validate_args=False)
        self.mean_loss = MeanMetric(nan_strategy="disable")
        self.confusion = torch.empty(0)  # of the last evaluation; rows are true classes
        self.stream_excerpt: dict[str, np.ndarray] = {}

    def check(self, data: SceneDataModule) -> None:
        super().check(data)
        if (classes := list(getattr(data, "classes", self.classes))) != self.classes:
            raise ValueError(f"the model's classes are {self.classes}, but the data's are {classes}")

    def cost(self) -> dict[str, int]:
        example = torch.zeros(1, *self.input_shape, device=self.device)
        return super().cost() | {"network_flops": multiply_adds(self.network, example) * (8 if self.symmetric else 1)}

    def summarise(self, data: SceneDataModule) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        figures, pictures = super().summarise(data)
        return figures, pictures | {
            "confusion": self.confusion.numpy(),
            "classes": np.array(self.classes),
        } | self.stream_excerpt

    def forward(self, measurement: Measurement) -> Tensor:
        """Logits (batch, classes)."""
        with no_autocast(self.device):
            features = self.front_end(self.prepared(measurement), self.patterns)
        if self.training or not self.symmetric:
            return self.network(features)
        views = (view.rot90(turns, (2, 3)) for view in (features, features.mT) for turns in range(4))
        return torch.stack([self.network(view) for view in views]).mean(0)

    def training_step(self, batch: Batch) -> Tensor:
        if self.mixup:
            scenes, targets = self.mixup(batch.scenes, batch.targets)
            batch = replace(batch, scenes=scenes, targets=targets)
        loss = F.cross_entropy(self(batch.measure(self.patterns)), batch.targets, label_smoothing=self.label_smoothing)
        self._log_losses(loss=loss)
        return loss

    def _logits(self, batch: Batch) -> Tensor:
        # Scores in float32 do not depend on the precision that was trained in, or on the hardware's bf16.
        with no_autocast(self.device):
            return self(batch.measure(self.patterns))

    def validation_step(self, batch: Batch) -> None:
        logits = self._logits(batch)
        self.counts.update(logits.argmax(1), batch.targets)
        self.mean_loss.update(F.cross_entropy(logits, batch.targets, reduction="none"))

    def predict_step(self, batch: Batch) -> dict[str, Any]:
        confidence, label = self._logits(batch).softmax(1).max(1)
        names = [self.classes[index] for index in label.tolist()]
        return {"index": batch.indices.tolist(), "label": names, "confidence": confidence.tolist()}

    def collect_scores(self, split: Split) -> dict[str, Any]:
        self.confusion, loss = self.counts.compute().cpu(), self.mean_loss.compute()
        self.counts.reset()
        self.mean_loss.reset()
        right, present = self.confusion.diag(), self.confusion.sum(1)
        scores: dict[str, Any] = {
            "accuracy": right.sum() / present.sum(),
            "balanced_accuracy": (right / present)[present > 0].mean(),
            "loss": loss,
            "samples": present.sum(),
        }
        if self._data.stream and self.trainer.state.fn != "fit" and loss.isfinite():
            passes, self.stream_excerpt = score_stream(self, self._data, self._data.stream, split)
            scores |= passes
        return scores


class SVMClassifier(Classifier):
    """The classical baseline: a support vector machine fitted to one epoch's measurements, on one device."""

    def __init__(self, patterns: Patterns, classes: list[str], network: Network = SupportVectorMachine, **kwargs: Any):
        super().__init__(patterns, classes, network, **kwargs)
        if not hasattr(self.network, "fit") or list(patterns.parameters()):
            raise ValueError("SVMClassifier needs fixed patterns and the network SupportVectorMachine")
        self.automatic_optimization = False
        self._seen: list[tuple[Measurement, Tensor]] = []

    def configure_optimizers(self) -> None:
        if self.trainer.world_size > 1:
            raise ValueError("SVMClassifier trains on one device: set trainer.devices to 1")

    def training_step(self, batch: Batch) -> None:  # type: ignore[override]
        measurement = self.prepared(batch.measure(self.patterns))
        self.front_end(measurement, self.patterns)  # gathers its statistics
        self._seen.append((measurement, batch.targets))
        if self.trainer.is_last_batch or len(self._seen) == self.trainer.num_training_batches:
            self.front_end.eval()
            with no_autocast(self.device):
                features = torch.cat([self.front_end(measurement, self.patterns) for measurement, _ in self._seen])
            self.network.fit(features, torch.cat([targets for _, targets in self._seen]))  # type: ignore[operator]
            self.front_end.train()
            self._seen.clear()
        # Lightning saves no checkpoint until it has counted a step.
        self.optimizers().step()  # type: ignore[union-attr]

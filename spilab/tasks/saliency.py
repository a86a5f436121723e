"""Salient object detection."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torchmetrics import MeanMetric

from ..analysis import contact_sheet, multiply_adds
from ..data import Batch, SceneDataModule, Split
from ..data.augment import is_masks
from ..losses import mask_loss
from ..metrics import SaliencyScores
from ..models import Backprojection, U2Net
from ..models.itti import itti_saliency
from ..models.layers import channels_last
from ..physics import Measurement, Patterns
from ..physics.numerics import no_autocast, resize
from ..reconstruct import dgi
from .base import FrontEnd, Task

Network = Callable[[tuple[int, ...]], nn.Module]
MEAN_MASK_SAMPLES = 2048


class SaliencyDetector(Task):
    """Marks the salient objects of a scene from its measurement.

    Args:
        patterns: What the modulator shows, fixed or learned.
        network: A class built as `network(shape)` that gives logits (batch, maps, H, W), the final map first.
        front_end: Turns the measurement into the network's input. For Fourier patterns the default is the inverse FFT.
        channels: Colour channels of the scenes. The command line takes them from the data.
        overlap_weight: Weight of the final map's soft IoU loss, beside each map's cross-entropy.
        blank_share: Share of training scenes replaced by an even grey with no object, which the public sets lack.
        baselines: In a test, also score Itti's method and the mean training mask.
        normalise: Divide each measurement by its own size, so that the detector's gain cannot matter.
    """

    scores = ("max_f", "mean_f", "adaptive_f", "mae", "s_measure", "max_e", "mean_e", "adaptive_e", "loss")
    mean_mask: Tensor

    def __init__(
        self,
        patterns: Patterns,
        network: Network = U2Net,
        front_end: FrontEnd = Backprojection,
        channels: int = 1,
        overlap_weight: float = 0.0,
        blank_share: float = 0.01,
        baselines: bool = True,
        normalise: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(patterns, normalise=normalise, **kwargs)
        if overlap_weight < 0 or not 0 <= blank_share < 1:
            raise ValueError(
                f"overlap_weight must be at least 0, and blank_share from 0 to below 1; got {overlap_weight}, "
                f"{blank_share}"
            )
        self.channels, self.overlap_weight, self.blank_share = channels, overlap_weight, blank_share
        self.front_end, self.baselines = front_end(patterns, channels), baselines
        self.input_shape: tuple[int, ...] = self.front_end.shape  # type: ignore[assignment]
        self.network = channels_last(network(self.input_shape))
        self.register_buffer("mean_mask", torch.zeros(1, 1, *patterns.size))
        self.metrics = nn.ModuleDict({name: SaliencyScores() for name in ("model", "itti", "mean_mask")})
        self.mean_loss = MeanMetric(nan_strategy="disable")
        self.curves: dict[str, np.ndarray] = {}  # (precision, recall) of each method in the last evaluation

    def check(self, data: SceneDataModule) -> None:
        super().check(data)
        if hasattr(data, "classes") or hasattr(data, "scale"):
            raise ValueError(f"saliency needs images with masks, such as DUTS or MaskFolder; got {type(data).__name__}")

    def on_fit_start(self) -> None:
        masks = self._data.examples("train", MEAN_MASK_SAMPLES).targets
        if not is_masks(masks):
            raise ValueError(f"saliency needs masks (batch, 1, H, W) as targets; got {tuple(masks.shape)}")
        self.mean_mask.copy_(resize(masks.mean(0, keepdim=True), self.patterns.size))

    def cost(self) -> dict[str, int]:
        example = torch.zeros(1, *self.input_shape, device=self.device)
        return super().cost() | {"network_flops": multiply_adds(self.network, example)}

    def logits(self, measurement: Measurement) -> Tensor:
        with no_autocast(self.device):
            features = self.front_end(self.prepared(measurement), self.patterns)
        return self.network(features)

    def forward(self, measurement: Measurement) -> Tensor:
        """Each pixel's probability of being salient, (batch, 1, H, W) on the patterns' grid. It is never stretched."""
        return _maps(self.logits(measurement), self.patterns.size)

    def _loss(self, logits: Tensor, masks: Tensor) -> Tensor:
        return mask_loss(logits, resize(masks, logits.shape[2:]), self.overlap_weight)

    def training_step(self, batch: Batch) -> Tensor:
        blank, grey = torch.rand(2, len(batch.scenes), 1, 1, 1, device=self.device)
        blank = blank < self.blank_share
        batch = replace(batch, scenes=torch.where(blank, grey.where(grey > 0.2, 0), batch.scenes))
        loss = self._loss(self.logits(batch.measure(self.patterns)), batch.targets * ~blank).mean()
        self._log_losses(loss=loss)
        return loss

    def validation_step(self, batch: Batch) -> None:
        masks, size = batch.targets, batch.targets.shape[2:]
        with no_autocast(self.device):
            measurement = batch.measure(self.patterns)
            logits = self.logits(measurement)
            self.mean_loss.update(self._loss(logits, masks))
            maps = {"model": _maps(logits, size)}
            if self.baselines and self.trainer.testing:
                maps["itti"] = resize(itti_saliency(self._reconstruction(measurement)), size)
                maps["mean_mask"] = resize(self.mean_mask, size).expand_as(masks)
            for name, found in maps.items():
                self.metrics[name].update(found, masks)  # type: ignore[operator]

    def predict_step(self, batch: Batch) -> dict[str, Any]:
        with no_autocast(self.device):
            return {"index": batch.indices.tolist(), "image": list(self(batch.measure(self.patterns)))}

    def collect_scores(self, split: Split) -> dict[str, Any]:
        scores, self.curves = {"loss": self.mean_loss.compute()}, {}
        self.mean_loss.reset()
        for name, metric in self.metrics.items():
            assert isinstance(metric, SaliencyScores)
            if metric.update_called:
                own = dict(metric.compute())
                scores["samples"] = own.pop("samples")
                self.curves[f"curve_{name}"] = torch.stack([own.pop("precision"), own.pop("recall")]).cpu().numpy()
                scores |= {key if name == "model" else f"{key}_{name}": value for key, value in own.items()}
                metric.reset()
        return scores

    def _reconstruction(self, measurement: Measurement) -> Tensor:
        return dgi(self.patterns, measurement.coefficients, mask=measurement.mask)

    @torch.no_grad()
    def summarise(self, data: SceneDataModule) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        figures, pictures = super().summarise(data)
        batch = data.examples(data.shown_split, 8).to(self.device)
        measurement = batch.measure(self.patterns)
        rows = batch.scenes, self._reconstruction(measurement), self.eval()(measurement), batch.targets
        panel = torch.cat([resize(row, data.size).expand(-1, 3, -1, -1) for row in rows])
        caption = np.array("From the top: scene, reconstruction, prediction, mask")
        return figures, pictures | {"panel": contact_sheet(panel, len(batch.scenes)), "caption": caption} | self.curves


def _maps(logits: Tensor, size: tuple[int, ...]) -> Tensor:
    return resize(logits[:, :1].float(), size).sigmoid()

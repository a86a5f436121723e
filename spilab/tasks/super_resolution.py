"""Blind super-resolution."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..analysis import contact_sheet, multiply_adds
from ..data import Batch, SceneDataModule, Split
from ..losses import perceptual_loss, realism_loss
from ..models import RRDBNet, UNetDiscriminator
from ..models.layers import channels_last
from ..models.upscaler import Generator, Upscaler, ghost_planes
from ..models.vgg import load_vgg
from ..physics import Measurement, Patterns
from ..physics.numerics import no_autocast
from ..physics.randomness import check_ranges
from .base import Task, cosine_share
from .sr_baselines import baseline_images, tune_tv_weight
from .sr_scoring import METHODS, SCORES, Scoreboard, own_part

Discriminator = Callable[[int], nn.Module]
TV_TUNING_IMAGES, PANEL_IMAGES, PANEL_PX = 8, 4, 256


class SuperResolver(Task):
    """Restores and enlarges a ghost image whose degradations are unknown.

    Args:
        patterns: What the modulator shows. Its grid is `scale` times coarser than the scene.
        generator: A class built as `generator(inputs, outputs, scale)` that gives the detail to add to bicubic.
        discriminator: A class built as `discriminator(channels)` that gives logits for being real.
        channels: Colour channels of the scenes. The command line takes them from the data.
        scale: The enlargement. The command line takes it from the data.
        crop: Train on windows of this side, in pattern pixels. They are cut after the whole field has been measured,
            so their noise is that of the full grid. None trains on whole fields.
        crops: Windows from each field.
        adversarial_share: The last share of the steps, after the L1 warm-up, that add the two losses below.
        perceptual_weight: Weight of the VGG-16 loss, beside L1's 1.
        adversarial_weight: Weight of the discriminator's loss.
        perceptual_stages: How many of VGG-16's five resolutions the perceptual loss compares.
        adversarial_lr: Learning rate of both networks in the adversarial stage.
        average_decay: Of the moving average of the generator's weights. The average gives every result.
        realism: Blends the weights from before (0) and after (1) the adversarial stage: PSNR against texture.
        lpips: Score LPIPS, except during training. Like the perceptual loss, it needs the VGG-16 weights.
        vgg_weights: A safetensors file of timm's vgg16.tv_in1k, or its folder, instead of the model hub's.
        baselines: In a test, also score CGI + bicubic and TV + bicubic.
        tv_weight: None tunes it on training images, under the test's camera.
    """

    reads_any_patterns = True

    def __init__(
        self,
        patterns: Patterns,
        generator: Generator = RRDBNet,
        discriminator: Discriminator = UNetDiscriminator,
        channels: int = 1,
        scale: int = 4,
        crop: int | None = None,
        crops: int = 1,
        adversarial_share: float = 0.5,
        perceptual_weight: float = 0.1,
        adversarial_weight: float = 0.1,
        perceptual_stages: int = 5,
        adversarial_lr: float = 1e-4,
        average_decay: float = 0.999,
        realism: float = 1.0,
        lpips: bool = True,
        vgg_weights: str | None = None,
        baselines: bool = True,
        tv_weight: float | None = None,
        lr: float = 2e-4,
        **kwargs: Any,
    ) -> None:
        super().__init__(patterns, lr=lr, **kwargs)
        if crop is not None and not 4 <= crop <= min(patterns.size):
            raise ValueError(f"crop must be from 4 to the patterns' side, {min(patterns.size)}; got {crop}")
        if self.normalise:
            raise ValueError("super-resolution keeps the scene's brightness, and cannot normalise")
        self.automatic_optimization = False
        self.channels, self.scale, self.crop, self.crops = channels, scale, crop, crops
        self.adversarial_share, self.adversarial_lr = adversarial_share, adversarial_lr
        self.perceptual_weight, self.adversarial_weight = perceptual_weight, adversarial_weight
        self.perceptual_stages, self.average_decay = perceptual_stages, average_decay
        self.realism, self.lpips, self.vgg_weights = realism, lpips, vgg_weights
        self.baselines, self.tv_weight = baselines, tv_weight
        check_ranges(self, "crops", "scale", low=1)
        check_ranges(self, "adversarial_share", "average_decay", "realism", high=1)
        check_ranges(self, "perceptual_weight", "adversarial_weight", "adversarial_lr")
        check_ranges(self, "perceptual_stages", low=1, high=5)
        self.generator = Upscaler(generator, patterns, channels, scale)
        self.averaged = copy.deepcopy(self.generator).requires_grad_(False)
        self.warmed_up = copy.deepcopy(self.averaged) if adversarial_share else self.averaged
        self.discriminator = channels_last(discriminator(channels)) if adversarial_share else nn.Identity()
        self.scores = tuple(name for name in SCORES if lpips or name != "lpips")
        self.scoreboard = Scoreboard(scale, lpips, vgg_weights)
        self._tuned_tv_weight: float | None = None

    def check(self, data: SceneDataModule) -> None:
        super().check(data)
        if data.size != (self.scale * self.patterns.size[0], self.scale * self.patterns.size[1]):
            raise ValueError(
                f"super-resolution by {self.scale} needs scenes {self.scale} times the patterns' size, from data such "
                "as BSDS500 or PhotoFolder"
            )

    def cost(self) -> dict[str, int]:
        planes = torch.zeros(1, self.generator.inputs, *self.patterns.size, device=self.device)
        parameters = sum(p.numel() for p in self.generator.parameters())
        return super().cost() | {
            "network_parameters": parameters,
            "network_flops": multiply_adds(self.generator, planes),
        }

    def forward(self, measurement: Measurement) -> Tensor:
        """The restored scenes (batch, channel, H, W) in [0, 1]."""
        before = dict(self.warmed_up.named_parameters())
        weights = {name: before[name].lerp(after, self.realism) for name, after in self.averaged.named_parameters()}
        return torch.func.functional_call(self.averaged, weights, self._planes(measurement)).clamp(0, 1)

    def _planes(self, measurement: Measurement) -> Tensor:
        with no_autocast(self.device):
            return ghost_planes(measurement, self.patterns)

    def load_pretrained(self) -> None:
        if self.trainer.gradient_clip_val or self.trainer.accumulate_grad_batches > 1:
            raise ValueError("super-resolution takes no trainer.gradient_clip_val or accumulate_grad_batches")
        if (self.adversarial_share and self.perceptual_weight) or self.lpips:
            load_vgg(self.vgg_weights, self.trainer.strategy.root_device)  # now, not after hours of warm-up

    def start_from(self, checkpoint: dict[str, Any]) -> None:
        """The generator starts from the averaged weights: for L1 alone, those from before the adversarial stage."""
        stored, source = checkpoint["state_dict"], "averaged." if self.adversarial_share else "warmed_up."

        def part(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in stored.items() if name.startswith(prefix)}

        for network in (self.generator, self.averaged, self.warmed_up):
            network.load_state_dict(part(source))
        if self.adversarial_share and part("discriminator."):
            self.discriminator.load_state_dict(part("discriminator."))
        if self.patterns.describe() == checkpoint["spilab"]["config"]["model"]["init_args"]["patterns"]:
            self.patterns.load_state_dict(part("patterns."))

    def configure_optimizers(self) -> Any:
        self._warm_up_steps = round((1 - self.adversarial_share) * self._steps())
        optimizers = [self._optimizer(self.generator.parameters(), self.patterns.parameters())]
        if self.adversarial_share:
            optimizers.append(self._optimizer(self.discriminator.parameters(), []))
        return optimizers

    def windows(self, planes: Tensor, scenes: Tensor) -> tuple[Tensor, Tensor]:
        """Random windows of the generator's input, and the same parts of the scenes."""
        if self.crop is None:
            return planes, scenes
        # Drawn past the edges and pushed back, so that edge pixels are seen as often as the others.
        half, shape = self.crop // 2, (len(planes), self.crops)
        rows, columns = (
            torch.randint(-half, side - half, shape).clamp(0, side - self.crop) for side in self.patterns.size
        )
        field = torch.arange(len(planes))[:, None]

        def cut(images: Tensor, step: int) -> Tensor:
            side = step * (self.crop or 0)
            return images.unfold(2, side, step).unfold(3, side, step)[field, :, rows, columns].flatten(0, 1)

        return cut(planes, 1), cut(scenes, self.scale)

    def training_step(self, batch: Batch) -> None:
        step = self.global_step
        adversarial = bool(self.adversarial_share) and step >= self._warm_up_steps
        planes, truth = self.windows(self._planes(batch.measure(self.patterns)), batch.scenes)
        images = self.generator(planes)
        losses = {"l1": F.l1_loss(images, truth)}
        loss = losses["l1"]
        if adversarial:
            losses |= self._adversarial_losses(images, truth)
            loss = (
                loss + self.perceptual_weight * losses["perceptual"] + self.adversarial_weight * losses["adversarial"]
            )
        self._log_losses(loss=loss, **losses)
        # One backward pass that reaches every parameter is what DDP expects, in both stages.
        idle = 0 * sum(parameter.flatten()[0] for parameter in self.discriminator.parameters())
        with no_autocast(self.device):
            self.manual_backward(loss + losses.get("discriminator", idle))
        self._update(step, adversarial)

    def _adversarial_losses(self, images: Tensor, truth: Tensor) -> dict[str, Tensor]:
        fake, real = self.discriminator(torch.cat([images.detach(), truth])).chunk(2)
        losses = {"discriminator": realism_loss(fake, real=False) + realism_loss(real, real=True)}
        frozen = {name: parameter.detach() for name, parameter in self.discriminator.named_parameters()}
        losses["adversarial"] = realism_loss(torch.func.functional_call(self.discriminator, frozen, images), real=True)
        losses["perceptual"] = images.new_zeros(())
        if self.perceptual_weight:
            losses["perceptual"] = perceptual_loss(images, truth, self.perceptual_stages, self.vgg_weights)
        return losses

    def _update(self, step: int, adversarial: bool) -> None:
        share = cosine_share(step, self._warm_up_steps) if self.schedule == "cosine" else 1
        share = self.adversarial_lr / self.lr if adversarial else share
        for optimizer in self.trainer.optimizers:
            for group, lr in zip(optimizer.param_groups, (self.lr, self.lr, self.pattern_lr), strict=True):
                group["lr"] = share * lr
        counted = self.optimizers()
        (counted[0] if isinstance(counted, list) else counted).step()
        if adversarial:  # stepped past Lightning's counter, so that max_steps counts iterations
            self.trainer.strategy.optimizer_step(self.trainer.optimizers[1], lambda: None)
        self.zero_grad()
        # The average forgets quickly at the start of each stage, or it would lag a short one.
        age = step - adversarial * self._warm_up_steps
        average = get_ema_multi_avg_fn(min(self.average_decay, (1 + age) / (10 + age)))
        average(list(self.averaged.parameters()), list(self.generator.parameters()), None)
        if self.adversarial_share and not adversarial:
            torch._foreach_copy_(list(self.warmed_up.parameters()), list(self.averaged.parameters()))

    def on_test_start(self) -> None:
        if self.baselines:
            with no_autocast(self.device):
                self._tuned_tv_weight = self.tv_weight or tune_tv_weight(
                    self._data.examples("train", TV_TUNING_IMAGES).to(self.device), self.patterns, self.scale
                )

    def _restorations(self, measurement: Measurement, everything: bool) -> dict[str, Tensor]:
        images = {"model": self(measurement)}
        if everything and self.adversarial_share and self.realism:
            images["warm_up"] = self.warmed_up(self._planes(measurement))
        if everything and self._tuned_tv_weight:
            images |= baseline_images(measurement, self.patterns, self.scale, self._tuned_tv_weight)
        return {method: image.clamp(0, 1) for method, image in images.items()}

    def validation_step(self, batch: Batch) -> None:
        with no_autocast(self.device):
            measurement = batch.measure(self.patterns)
            restored = self._restorations(measurement, everything=self.trainer.testing)
            self.scoreboard.update(restored, batch, measurement, self.patterns, self.trainer.state.fn != "fit")

    def predict_step(self, batch: Batch) -> dict[str, Any]:
        with no_autocast(self.device):
            images = self(batch.measure(self.patterns))
        own = [own_part(image, place) for image, place in zip(images, batch.targets, strict=True)]
        return {"index": batch.indices.tolist(), "image": own}

    def collect_scores(self, split: Split) -> dict[str, Any]:
        scores: dict[str, Any] = {"tv_weight": self._tuned_tv_weight} if self.baselines and split == "test" else {}
        return scores | self.scoreboard.collect()

    @torch.no_grad()
    def summarise(self, data: SceneDataModule) -> tuple[dict[str, float], dict[str, np.ndarray]]:
        figures, pictures = super().summarise(data)
        batch = data.examples(data.shown_split, PANEL_IMAGES).to(self.device)
        restored = dict(reversed(self._restorations(batch.measure(self.patterns), everything=True).items()))
        top, left = (max(0, side - PANEL_PX) // 2 for side in data.size)
        panel = torch.stack([*restored.values(), batch.scenes], 1)[..., top : top + PANEL_PX, left : left + PANEL_PX]
        caption = np.array(f"From the left: {', '.join(METHODS[method] for method in restored)}, the scene")
        return figures, pictures | {"panel": contact_sheet(panel.flatten(0, 1), len(restored) + 1), "caption": caption}

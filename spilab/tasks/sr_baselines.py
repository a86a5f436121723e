"""Super-resolution without a network, from the same measurements."""

from torch import Tensor

from ..data import Batch
from ..metrics import psnr
from ..models.upscaler import bicubic
from ..physics import Measurement, Patterns
from ..reconstruct import cgi, total_variation


def baseline_images(measurement: Measurement, patterns: Patterns, scale: int, tv_weight: float) -> dict[str, Tensor]:
    smooth = total_variation(patterns, measurement.coefficients, measurement.mask, tv_weight)
    return {"bicubic": bicubic(cgi(patterns, measurement.coefficients), scale), "tv": bicubic(smooth, scale)}


def tune_tv_weight(batch: Batch, patterns: Patterns, scale: int) -> float:
    """The weight with the best PSNR on this batch, to within a fifth."""
    measurement = batch.measure(patterns)

    def score(weight: float) -> float:
        smooth = total_variation(patterns, measurement.coefficients, measurement.mask, weight)
        return float(psnr(bicubic(smooth, scale).clamp(0, 1), batch.scenes).mean())

    # PSNR has one peak along the weight, so each step can halve the range of its logarithm.
    best, best_score = 2.0**-6, score(2.0**-6)
    for factor in (8, 2**1.5, 2**0.75, 2**0.375):
        best_score, best = max([(best_score, best), *((score(w), w) for w in (best * factor, best / factor))])
    return best

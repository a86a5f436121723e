"""Images from coefficients, for any patterns and without training.

Each function takes the patterns and signed coefficients (batch, channel, M), and returns (batch, channel, H, W) in the
scene's units. Where a `mask` (batch, 1, M) is taken, it marks the patterns that were shown.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from .physics import Bayer, Patterns
from .physics.numerics import no_autocast, widen

Method = TypeVar("Method", bound=Callable[..., Tensor])


def _method(solve: Method) -> Method:
    """Runs in full precision. Under a Bayer mosaic it solves for the mosaic, then fills in the colours."""

    @wraps(solve)
    def reconstruct(patterns: Patterns, y: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        with no_autocast(y.device):
            if isinstance(patterns, Bayer):
                return patterns.demosaic(solve(patterns.grey, widen(y), *args, **kwargs))
            return solve(patterns, widen(y), *args, **kwargs)

    return cast(Method, reconstruct)


def _weights(patterns: Patterns, y: Tensor, mask: Tensor | None) -> Tensor:
    """1 / |P|^2 for each pattern shown, which makes an orthogonal family orthonormal."""
    energy = patterns.energy().to(y.dtype)
    weights = torch.where(energy > 0, 1 / energy.clamp(min=1e-12), 0)
    return weights if mask is None else weights * mask


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(tuple(range(2, a.ndim)), keepdim=True)


@_method
def inverse(patterns: Patterns, y: Tensor, mask: Tensor | None = None) -> Tensor:
    """The inverse transform, with missing coefficients zero. For patterns that are not orthogonal, `least_squares`.

    >>> from spilab.physics import Fourier
    >>> x, patterns = torch.rand(1, 1, 6, 9), Fourier((6, 9))
    >>> torch.allclose(inverse(patterns, patterns(x)), x, atol=1e-5)
    True
    """
    return cgi(patterns, y, mask) if patterns.orthogonal else least_squares(patterns, y, mask)


@_method
def cgi(patterns: Patterns, y: Tensor, mask: Tensor | None = None) -> Tensor:
    """Computational ghost imaging: sum of y P / |P|^2.

    It is the correlation <D F> - <D><F> of readings with frames and their complements, scaled so that a complete
    orthogonal set returns the scene.
    """
    return patterns.adjoint(y * _weights(patterns, y, mask))


@_method
def dgi(patterns: Patterns, y: Tensor, flux: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
    """Differential ghost imaging: `cgi` of what the readings hold beyond a flat scene's, plus that flat scene.

    `flux` is a `Measurement`'s, and sets the flat level. Without it the level is fitted to the coefficients.
    """
    level, detail = _split_flat(patterns, y, flux, mask)
    return level + cgi(patterns, detail, mask)


def _split_flat(patterns: Patterns, y: Tensor, flux: Tensor | None, mask: Tensor | None) -> tuple[Tensor, Tensor]:
    """The scene's mean level (batch, channel, 1, 1), and the coefficients of the rest."""
    white = y.new_ones(1, 1, *patterns.size)
    flat = patterns(white)
    shown = torch.ones_like(flat) if mask is None else mask.to(y.dtype)
    if flux is None:
        level = _dot(y, flat * shown) / _dot(flat, flat * shown).clamp(min=1e-6)
    else:
        level = _dot(flux, shown) / _dot(patterns.per_pattern(patterns.flux(white)), shown)
    return level[..., None], y - level * flat


@_method
def least_squares(
    patterns: Patterns, y: Tensor, mask: Tensor | None = None, ridge: float = 0.0, iterations: int = 100
) -> Tensor:
    """The smallest x that minimises |A x - y|^2 + ridge |x|^2 with unit-norm patterns, by conjugate gradients."""
    weights = _weights(patterns, y, mask)
    gradient = patterns.adjoint(weights * y)
    if patterns.orthogonal:
        return gradient / (1 + ridge)
    x, residual, direction = torch.zeros_like(gradient), y, gradient
    power = _dot(gradient, gradient)
    floor = power.detach() * (10 * torch.finfo(y.dtype).eps) ** 2 + 1e-30
    for _ in range(iterations):
        change = patterns(direction)
        # Steps past convergence would only amplify rounding errors.
        active = power > floor
        curvature = _dot(change, weights * change)[..., None] + ridge * _dot(direction, direction)
        step = active * power / torch.where(active, curvature, 1)
        x, residual = x + step * direction, residual - step[..., 0] * change
        gradient = patterns.adjoint(weights * residual) - ridge * x
        power, previous = _dot(gradient, gradient), power
        direction = gradient + active * power / torch.where(active, previous, 1) * direction
    return x


@_method
def total_variation(
    patterns: Patterns, y: Tensor, mask: Tensor | None = None, weight: float = 0.005, iterations: int = 100
) -> Tensor:
    """Minimises |A x - y|^2 / 2 + weight TV(x), with unit-norm patterns and isotropic TV.

    A good `weight` is near the noise of one unit-norm coefficient, for scenes in [0, 1]. The solver is the
    primal-dual method of Chambolle and Pock, with the data term solved exactly where the patterns are orthogonal.
    """
    if not weight > 0 or iterations < 1:
        raise ValueError(f"total variation needs weight > 0 and iterations >= 1; got {weight} and {iterations}")
    weights = _weights(patterns, y, mask)
    level, detail = _split_flat(patterns, y, None, mask)
    x = level + least_squares(patterns, detail, mask, 0 if patterns.orthogonal else 1e-3, iterations=10)
    # The step balances x, of order the scene's brightness, against its dual, of order `weight`.
    step = (_dot(x, x).detach() / patterns.pixels).sqrt().clamp(min=1e-12) * (0.08 / weight)
    data_step = 1 if patterns.orthogonal else 1 / _largest_eigenvalue(patterns, weights, x)
    rate = weight * step
    data_rate = data_step / step[..., 0]
    misfit = torch.zeros_like(y)
    down, across, ahead = torch.zeros_like(x), torch.zeros_like(x), x
    dual_rate = 1 / (8 * rate) if patterns.orthogonal else 1 / (16 * rate)
    for _ in range(iterations):
        down = down.addcmul(ahead.diff(dim=2, append=ahead[:, :, -1:]), dual_rate)
        across = across.addcmul(ahead.diff(dim=3, append=ahead[..., -1:]), dual_rate)
        shrink = down.square().addcmul(across, across).clamp(min=1).rsqrt()
        down, across = down * shrink, across * shrink
        # The last row of `down` and column of `across` stay zero, so rolling brings in zeros.
        moved = x.addcmul(down - down.roll(1, 2) + across - across.roll(1, 3), rate)
        if patterns.orthogonal:
            moved = moved + patterns.adjoint((y - patterns(moved)) * (weights * (step / (1 + step))[..., 0]))
        else:
            misfit = (misfit + data_rate / 2 * (patterns(ahead) - y)) / (1 + data_rate / 2)
            moved = moved - step * patterns.adjoint(weights * misfit)
        x, ahead = moved, x.lerp(moved, 2.0)
    return x


def _largest_eigenvalue(patterns: Patterns, weights: Tensor, like: Tensor) -> Tensor:
    """An estimate from above for A'A, (batch, channel, 1), by power iteration."""
    with torch.no_grad():
        x = torch.rand(patterns.size, generator=torch.Generator().manual_seed(0)).to(like).expand_as(like)
        for _ in range(20):
            x = patterns.adjoint(weights * patterns(x))
            value = _dot(x, x).sqrt().clamp(min=1e-12)
            x = x / value
        return 1.1 * value[..., 0]

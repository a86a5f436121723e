"""One example of every kind of patterns, on a non-square grid."""

import torch

from spilab.physics import DCT, DST, Bayer, Custom, Dithered, Fourier, Hadamard, Learned, RandomBinary

SIZE = (8, 16)
FAMILIES = {
    **{
        f"hadamard-{order}": lambda order=order: Hadamard(SIZE, count=37, order=order)
        for order in ("natural", "sequency", "zigzag", "cake_cutting")
    },
    "hadamard-own-order": lambda: Hadamard(SIZE, order=[5, 90, 3, 127, 64]),
    "dct": lambda: DCT(SIZE, count=37),
    "dst": lambda: DST(SIZE, count=37),
    "fourier": lambda: Fourier(SIZE, count=38),
    "fourier-full": lambda: Fourier(SIZE),
    "random": lambda: RandomBinary(SIZE, count=37),
    "custom": lambda: Custom(torch.randn(9, *SIZE)),
    "learned": lambda: Learned(SIZE, count=37, init="random"),
    "learned-binary": lambda: Learned(SIZE, count=37, binary=True, init="random"),
    "learned-blocks": lambda: Learned(SIZE, count=21, block=4, init="random"),
    "learned-macropixels": lambda: Learned(SIZE, count=5, block=8, macropixel=2, init="random"),
    "dithered": lambda: Dithered(DST(SIZE, count=9), 3),
    "bayer": lambda: Bayer(Hadamard(SIZE, count=37)),
}


def scenes(patterns, batch=3, dtype=torch.float32):
    return torch.rand(batch, 3 if isinstance(patterns, Bayer) else 2, *patterns.size, dtype=dtype)


def sums(images, x):
    """Each image's sum with each scene, the slow way."""
    equation = "mchw,bchw->bm" if images.ndim == 4 else "mhw,bchw->bcm"
    return torch.einsum(equation, images.to(x.dtype), x).view(len(x), -1, len(images))

"""Single-pixel imaging with differentiable physics, on PyTorch Lightning."""

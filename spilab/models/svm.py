"""A support vector machine: fitted by scikit-learn, then held and evaluated as tensors so that it needs no pickle."""

import itertools
from typing import Any

import torch
from torch import Tensor, nn


class SupportVectorMachine(nn.Module):
    """One-against-one machines with a Gaussian kernel. Its scores are vote counts.

    Args:
        penalty: The cost C of a margin violation.
    """

    vectors: Tensor
    weights: Tensor
    bias: Tensor
    pairs: Tensor
    gamma: Tensor

    def __init__(self, shape: tuple[int, ...], classes: int, penalty: float = 10.0) -> None:
        super().__init__()
        self.classes, self.penalty = classes, penalty
        for name in ("vectors", "weights", "bias", "pairs", "gamma"):
            self.register_buffer(name, torch.empty(0))
        self.register_load_state_dict_pre_hook(_take_shapes)

    def fit(self, x: Tensor, labels: Tensor) -> None:
        from sklearn.svm import SVC

        x = x.flatten(1)
        self.gamma = 1 / (x.shape[1] * x.var())
        machine = SVC(C=self.penalty, gamma=float(self.gamma), cache_size=1000).fit(
            x.cpu().numpy(), labels.cpu().numpy()
        )
        dual, present = torch.tensor(machine.dual_coef_), torch.tensor(machine.classes_)
        owner = torch.arange(len(present)).repeat_interleave(torch.tensor(machine.n_support_))
        pairs = list(itertools.combinations(range(len(present)), 2))
        weights = torch.stack([dual[j - 1] * (owner == i) + dual[i] * (owner == j) for i, j in pairs], 1)
        sign = -1 if len(present) == 2 else 1  # scikit-learn flips the signs of a two-class machine
        self.vectors, self.weights = x[machine.support_], (sign * weights).to(x)
        self.bias, self.pairs = sign * torch.tensor(machine.intercept_).to(x), present[torch.tensor(pairs)].to(x.device)

    def forward(self, x: Tensor) -> Tensor:
        votes = x.new_zeros(x.shape[0], self.classes)
        if not len(self.vectors):  # Lightning validates before the first fit
            return votes
        margins = (-self.gamma * torch.cdist(x.flatten(1), self.vectors).square()).exp() @ self.weights + self.bias
        winners = torch.where(margins > 0, self.pairs[:, 0], self.pairs[:, 1])
        return votes.scatter_add(1, winners, torch.ones_like(margins))


def _take_shapes(machine: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """The number of support vectors is known only after fitting."""
    for name, buffer in list(machine.named_buffers()):
        setattr(machine, name, torch.empty_like(state[prefix + name], device=buffer.device))

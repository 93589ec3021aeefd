"""A learned weighting of a walk's clips: gated attention (Ilse, Tomczak and Welling, 2018)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

HIDDEN, STEPS, RATE, DECAY = 32, 150, 1e-2, 1e-2


class Attention(nn.Module):
    """It starts as the plain mean."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.value, self.gate = nn.Linear(width, HIDDEN), nn.Linear(width, HIDDEN)
        self.score = nn.Parameter(torch.zeros(HIDDEN))

    def logits(self, clips: Tensor) -> Tensor:
        return (self.value(clips).tanh() * self.gate(clips).sigmoid()) @ self.score

    def forward(self, clips: Tensor) -> Tensor:
        """(K, D) to (1, D)."""
        return self.logits(clips).softmax(0)[None] @ clips

    @torch.enable_grad()
    def fit(self, bags: Sequence[Tensor], labels: Tensor) -> None:
        """Beside a linear classifier of its own, so that any head can follow it. Each bag is (K, D)."""
        clips = torch.cat(list(bags))
        owner = torch.repeat_interleave(torch.tensor([len(bag) for bag in bags]))
        classifier, balance = (
            nn.Linear(clips.shape[1], int(labels.max()) + 1),
            1 / labels.bincount().clamp_min(1),
        )
        optimiser = torch.optim.Adam([*self.parameters(), *classifier.parameters()], RATE, weight_decay=DECAY)
        for _ in range(STEPS):
            weights = self.logits(clips).exp()[:, None]  # bounded, as the activations are
            votes = torch.cat([weights * classifier(clips), weights], dim=1)
            sums = votes.new_zeros(len(bags), votes.shape[1]).index_add(0, owner, votes)
            optimiser.zero_grad()
            nn.functional.cross_entropy(sums[:, :-1] / sums[:, -1:], labels, balance).backward()
            optimiser.step()
        self.requires_grad_(False)

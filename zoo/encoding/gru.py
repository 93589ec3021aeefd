"""A GRU that trains faster on a CPU, where torch's spends most of its time on each step's bookkeeping."""

from typing import Any

import torch
from torch import Tensor, nn

VANISHED = 1e-20  # a gradient that fades further turns subnormal, which is very slow to compute with


def is_exporting() -> bool:
    """Whether a graph is being recorded, which must then hold for clips of any valid length."""
    return torch.jit.is_tracing() or torch.compiler.is_compiling()


class Gru(nn.GRU):
    """One layer in one direction, with torch's parameters and results."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden)

    def states(self, x: Tensor, start: Tensor) -> Tensor:
        """Every state (T, B, H), from inputs (T, B or 1, C) and the first state (B, H)."""
        if x.device.type != "cpu" or torch.is_autocast_enabled("cpu") or is_exporting():
            return self(x.expand(-1, start.shape[0], -1).contiguous(), start[None].to(x.dtype).contiguous())[
                0
            ]
        input_weight, weight, input_bias, bias = self.parameters()
        driven = nn.functional.linear(x, input_weight, input_bias).expand(-1, len(start), -1)
        return _Recurrence.apply(driven, start, weight, bias)


class _Recurrence(torch.autograd.Function):
    """Backpropagation through time by hand: all that does not depend on the next step is done at once."""

    @staticmethod
    def forward(ctx: Any, driven: Tensor, start: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        width = start.shape[1]
        states = start.new_empty(len(driven) + 1, *start.shape)
        states[0] = start
        # These become the reset gate, the update gate, and the last state's share of the candidate.
        gates = driven + bias
        gates[..., -width:] = bias[-width:]
        candidates, matrix = driven[..., -width:].clone(), weight.T.contiguous()
        steps = zip(
            states, states[1:], candidates, gates, gates[..., :-width], *gates.chunk(3, 2), strict=False
        )
        for before, after, candidate, all_three, both, reset, update, recalled in steps:
            all_three.addmm_(before, matrix)
            both.sigmoid_()
            torch.lerp(candidate.addcmul_(reset, recalled).tanh_(), before, update, out=after)
        ctx.save_for_backward(states, gates, candidates, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *from_outputs: Tensor) -> tuple[Tensor, ...]:
        states, gates, candidates, weight = ctx.saved_tensors
        (reset, update, recalled), before = gates.chunk(3, 2), states[:-1]
        # How a state changes with its candidate and with the three parts of `gates`, before squashing.
        # In place, since fresh memory costs more than the arithmetic.
        to_gates, renewed = torch.empty_like(gates).unflatten(2, (3, -1)), 1 - update
        by_reset, by_update, by_recalled = to_gates.unbind(2)
        torch.sub(before, candidates, out=by_update).mul_(update).mul_(renewed)
        by_candidate = renewed.addcmul_(renewed, torch.square(candidates, out=by_reset), value=-1)
        torch.mul(by_candidate, reset, out=by_recalled)
        torch.mul(by_recalled, recalled, out=by_reset).addcmul_(by_reset, reset, value=-1)
        to_states = torch.cat([torch.zeros_like(states[:1]), from_outputs[0]])
        steps = zip(to_states, to_states[1:], to_gates, update, strict=False)
        for earlier, later, parts, kept in reversed(list(steps)):
            earlier.addcmul_(later, kept).addmm_(parts.mul_(later[:, None]).flatten(1), weight)
            torch.hardshrink(earlier, VANISHED, out=earlier)
        rows = to_gates.flatten(2).flatten(0, 1)
        to_weight, to_bias = rows.T @ before.flatten(0, 1), rows.sum(0)
        torch.mul(to_states[1:], by_candidate, out=by_recalled)  # its place now serves the candidate's input
        return to_gates.flatten(2), to_states[0], to_weight, to_bias

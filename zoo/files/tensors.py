"""Writing what was learned as safetensors."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
from torch import Tensor

from zoo.files.storage import atomic


def write_tensors(path: Path, state: Mapping[str, Tensor]) -> None:
    unshared = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in state.items()}
    with atomic(path) as partial:
        partial.write_bytes(safetensors.torch.save(unshared))  # its own writer would disguise a full disk

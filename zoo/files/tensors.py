"""What was learned: tensors by name, and their safetensors files."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from zoo.errors import ZooError
from zoo.files.storage import atomic

LEAST_SPILLED = 2**24  # bytes; a smaller model is not worth an open file
ALIGNMENT = 64


def prefixed(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{key}": tensor for key, tensor in state.items()}


def under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {key.removeprefix(start): tensor for key, tensor in state.items() if key.startswith(start)}


def bytes_of(tensor: Tensor) -> memoryview:
    return tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data


def write_tensors(path: Path, state: Mapping[str, Tensor]) -> None:
    unshared = {key: tensor.detach().cpu().contiguous().clone() for key, tensor in state.items()}
    with atomic(path) as partial:
        partial.write_bytes(safetensors.torch.save(unshared))  # its own writer would disguise a full disk


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Copied into memory: on NFS and Windows, a file that is still mapped cannot be deleted."""
    try:
        return safetensors.torch.load(path.read_bytes())
    except (SafetensorError, FileNotFoundError) as error:
        raise ZooError(f"{path} is damaged or missing: {error}") from error


def spilled(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The same, mapped from a file that nobody has to delete, so that many folds need not fit in memory."""
    if sum(tensor.nbytes for tensor in state.values()) < LEAST_SPILLED:
        return dict(state)
    starts = {}
    with tempfile.TemporaryFile() as file:
        for key, tensor in state.items():
            starts[key] = file.tell()
            file.write(bytes_of(tensor).tobytes() + bytes(-tensor.nbytes % ALIGNMENT))
        file.flush()
        mapped = torch.from_numpy(np.memmap(file, np.uint8, mode="c"))
    return {
        key: mapped[starts[key] :][: tensor.nbytes].view(tensor.dtype).view(tensor.shape)
        for key, tensor in state.items()
    }

"""Reads checkpoints without running what they name, and loads all of a model from one or none of it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from zoo.errors import ZooError
from zoo.files.placeholder import placeholder
from zoo.files.remote import WeightCard

# What released checkpoints keep beside their weights: a best score, a random state, the command line.
BYSTANDERS = (
    "argparse.Namespace",
    "numpy.dtype",
    "numpy.ndarray",
    "numpy.core.multiarray.scalar",
    "numpy.core.multiarray._reconstruct",
    "numpy._core.multiarray.scalar",
    "numpy._core.multiarray._reconstruct",
    "numpy.random.__RandomState_ctor",
    "numpy.random._pickle.__randomstate_ctor",
    "numpy.random._pickle.__bit_generator_ctor",
    "numpy.random._mt19937.MT19937",
    "numpy.random.bit_generator.SeedSequence",
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence",
)
LAYER_NUMBER = re.compile(r"(?<![^.])\d+(?=\.)")


class _Inert:
    """Takes a bystander's place while unpickling, and discards what it is given."""

    def __init__(self, *arguments: object) -> None: ...
    def __setstate__(self, state: object) -> None: ...


def load_strictly(module: nn.Module, path: Path, card: WeightCard | None = None) -> None:
    """Load every tensor of `module` from a torch.save or .safetensors file. A refusal changes nothing.

    Parts that the module does not have, such as a pretraining head, are ignored.
    """
    wanted = module.state_dict()
    found = _state_dict(read_checkpoint(path), card)
    if not found:
        places = "".join(f" or under '{name}'" for name in card.containers) if card else ""
        raise ZooError(f"{path} has no tensors at its top level{places}")
    if mismatches := _mismatches(wanted, found):
        raise ZooError(f"{path} does not fit this {type(module).__name__}: {'; '.join(mismatches)}")
    for key, target in wanted.items():
        if not found[key].to(target.dtype).isfinite().all():
            raise ZooError(f"{path} is damaged: {key} holds NaN or infinite values")
    module.load_state_dict({key: found[key] for key in wanted})


def read_checkpoint(path: Path) -> Any:
    try:
        impostor = placeholder(path)
    except OSError as error:
        raise ZooError(f"cannot read the weights {path}: {error.strerror}") from error
    if impostor:
        remedy = "fetch them with `git lfs pull`" if "LFS" in impostor else "download the file itself"
        raise ZooError(f"{path} is {impostor}, not the weights; {remedy}")
    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        with torch.serialization.safe_globals([(_Inert, name) for name in BYSTANDERS]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except MemoryError:
        raise
    except Exception as error:  # a damaged pickle can fail with an error of almost any type
        if named := re.search(r"GLOBAL ([\w.]+) ", str(error)):
            raise ZooError(
                f"{path} is refused: it names {named[1]}, and loading that could run code"
            ) from error
        raise ZooError(f"{path} is cut short, damaged, or not a checkpoint of plain tensors") from error


def _state_dict(content: Any, card: WeightCard | None) -> dict[str, Tensor]:
    """The file's tensors, under the names that the bare module gives them."""
    if not isinstance(content, Mapping):
        return {}
    containers, prefix = (card.containers, card.prefix) if card else ((), "")
    state = next((content[name] for name in containers if isinstance(content.get(name), Mapping)), content)
    tensors = {
        re.sub(r"^(module\.)+", "", str(key)): value
        for key, value in state.items()
        if isinstance(value, Tensor)
    }
    # Where the prefix is in use, what lies outside it is another part, even if its names coincide.
    prefixed = {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}
    return prefixed or tensors


def _mismatches(wanted: Mapping[str, Tensor], found: Mapping[str, Tensor]) -> list[str]:
    missing = [key for key in wanted if key not in found]
    misshapen = [
        f"{key} is {tuple(found[key].shape)}, not {tuple(tensor.shape)}"
        for key, tensor in wanted.items()
        if key in found and found[key].shape != tensor.shape
    ]
    # A deeper model of the same width holds every wanted tensor, so only its further layers give it away.
    patterns = {LAYER_NUMBER.sub("N", key) for key in wanted}
    deeper = [key for key in found if key not in wanted and LAYER_NUMBER.sub("N", key) in patterns]
    kinds = {"missing": missing, "wrong shape": misshapen, "layers of a deeper model": deeper}
    return [
        f"{kind}: {keys[0]}" + (f" (and {len(keys) - 1} more)" if len(keys) > 1 else "")
        for kind, keys in kinds.items()
        if keys
    ]

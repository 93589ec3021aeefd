"""Each published encoder against outputs of its authors' model. A new one adds its name to ENCODERS."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.conformance.fill import fill
from zoo import registry

DATA = Path(__file__).parent / "conformance"
ENCODERS = ["motionagformer_xs", "motionagformer_s", "motionagformer_b", "motionagformer_l"]
SLOW = {"motionagformer_b", "motionagformer_l"}
CASES = [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in ENCODERS]


def used_keys(name):
    keys = json.loads((DATA / f"{name}.keys.json").read_text())
    return {key: entry for key, entry in keys.items() if entry["used"]}


def encode(name, dtype):
    """The golden arrays, and the encoder's own pooled features and sampled representation."""
    golden = np.load(DATA / f"{name}.golden.npz")
    encoder = registry.ENCODERS.create(name, {})
    encoder.load_state_dict({k: torch.from_numpy(fill(k, v["shape"])) for k, v in used_keys(name).items()})
    encoder.to(dtype).eval()
    encoder.pool = encoder.carepd_pool
    x, mask = torch.from_numpy(golden["x"]).to(dtype), torch.from_numpy(golden["mask"])
    with torch.inference_mode():
        if encoder.has_tokens:
            representation = encoder.tokens(x, mask)
            encoder.tokens = lambda x, mask: representation  # pool it without a second pass
            pooled = encoder(x, mask)
        else:
            representation = pooled = encoder(x, mask)
    assert representation[0].numel() == np.prod(golden["rep_shape"][-representation.ndim + 1 :])
    return golden, pooled.numpy(), representation.flatten(1)[:, :: int(golden["stride"])].numpy()


@pytest.mark.parametrize("name", ENCODERS)
def test_the_state_dict_is_the_used_part_of_the_checkpoint(name):
    state = registry.ENCODERS.create(name, {}).state_dict()
    assert {key: (list(tensor.shape), str(tensor.dtype)) for key, tensor in state.items()} == {
        key: (entry["shape"], f"torch.{entry['dtype']}") for key, entry in used_keys(name).items()
    }


@pytest.mark.parametrize("name", CASES)
def test_float64(name):
    golden, _, sub = encode(name, torch.float64)
    np.testing.assert_allclose(sub, golden["sub64"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", CASES)
def test_float32(name):
    golden, pooled, sub = encode(name, torch.float32)
    if name.startswith("motionagformer"):  # rounding flips a few neighbour choices, so limits are statistical
        np.testing.assert_allclose(pooled, golden["pooled"], rtol=0, atol=2e-2)
        error = np.linalg.norm(pooled - golden["pooled"], axis=1) / np.linalg.norm(golden["pooled"], axis=1)
        assert error.max() <= 2e-3
        assert np.median(np.abs(sub - golden["sub"]), axis=1).max() <= 2e-4
    else:
        np.testing.assert_allclose(pooled, golden["pooled"], rtol=0, atol=1e-4)
        np.testing.assert_allclose(sub, golden["sub"], rtol=0, atol=1e-4)

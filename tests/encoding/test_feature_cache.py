"""Frozen means encoded once, and never served stale."""

import numpy as np
import pytest
import torch

from tests.tiny import QUICK
from zoo.config.compose import resolve
from zoo.encoding.data import create_data
from zoo.methods.assemble import create_frozen


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path))
    return tmp_path


def encoded(**settings):
    config = resolve(QUICK | {"data.walks": 20} | settings)
    data = create_data(config)
    data.setup()
    frozen = create_frozen(config, data)
    return frozen, np.concatenate(frozen.of(data.recordings.walks, data.views))


def test_features_are_the_mean_over_a_walks_clips_and_leave_the_encoder_as_it_was():
    frozen, features = encoded()
    module, data = frozen.encoder.module, frozen.data
    fresh = create_frozen(resolve(QUICK), data).encoder.module
    for walk, row in zip(data.recordings.walks, features, strict=True):
        x, mask = map(torch.from_numpy, data.clips(walk, module.input)[0])
        np.testing.assert_allclose(row, fresh(x, mask).mean(0).detach(), atol=1e-6)
    torch.testing.assert_close(module.state_dict(), fresh.state_dict(), rtol=0, atol=0)


def test_a_second_pass_encodes_nothing():
    (first, features), (second, again) = encoded(), encoded()
    assert (sum(first.encoded) > 0, sum(second.encoded)) == (True, 0)
    np.testing.assert_array_equal(features, again)


@pytest.mark.parametrize(
    "change",
    [
        {"encoder.width": 5},
        {"pool": "per_joint"},
        {"data.max_clips": 1},
        {"data.seed": 1},
        {"data.resample": "stride"},
        {"augment": "mocha_first"},
    ],
    ids=str,
)
def test_whatever_changes_features_is_in_the_key(change, cache, monkeypatch):
    encoded()
    frozen, after_others = encoded(**change)
    monkeypatch.setenv("ZOO_CACHE", str(cache / "empty"))
    np.testing.assert_array_equal(after_others, encoded(**change)[1])
    assert sum(frozen.encoded) > 0


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:70] + b"\xff\xfe" + b[72:]])
def test_a_corrupt_entry_is_rebuilt(damage, cache):
    first, features = encoded()
    entry = next(cache.rglob("*.zip"))
    entry.write_bytes(damage(entry.read_bytes()))
    second, again = encoded()
    np.testing.assert_array_equal(features, again)
    assert 0 < sum(second.encoded) < sum(first.encoded)

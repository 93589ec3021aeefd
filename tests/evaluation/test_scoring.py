import json

import numpy as np
import pandas as pd
import pytest
import torch

from zoo.errors import ZooError, ZooWarning
from zoo.evaluation.scoring import score


@pytest.mark.parametrize("kind", [np.array, np.float32, torch.tensor, pd.Series, lambda x: map(str, x)])
def test_labels_of_any_type(kind):
    result = score(kind([0, 1, 3]), [np.int64(0), "1", 2.0])
    assert json.loads(json.dumps(result)) == score([0, 1, 3], [0, 1, 2])


def test_missing_predictions_are_wrong_and_unlabelled_walks_left_out():
    truth = {7: {"a": 0, "b": 1, "c": None}, "s": {"a": 1}, "t": {"a": 3}}
    with pytest.warns(ZooWarning, match="2 of 4 walks"):
        result = score(truth, {"7": {"a": 0, "b": 1, "c": 2}, "s": {"a": None}, "extra": {"a": 1}})
    assert result["accuracy"] == 0.5
    assert result["macro_f1"] == pytest.approx((1 + 2 / 3) / 4)
    assert result["qwk"] == pytest.approx(score([0, 1, 1, 3], [0, 1, 3, 0])["qwk"])


@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ([], [], "nothing to score"),
        ([0, 1], [0], "2 labels but predicted has 1"),
        ([0, 5], [0, 1], "'5' is not one of the classes"),
        ([0], ["mild"], "'mild' is not one of the classes"),
        ([0], [0.5], r"predicted\[0\] should be one class"),
        ([0], np.eye(4)[:1], "should be one class"),
        ({"s": {"w": 0}}, [0], "must both be"),
        ({"s": 0}, {"s": 0}, "should be {walk: label}"),
        ({1: {"w": 0}, "1": {"w": 1}}, {}, "twice"),
    ],
)
def test_mistakes_are_named(truth, predicted, message):
    with pytest.raises(ZooError, match=message):
        score(truth, predicted)


def test_dictionaries_are_matched_by_key_not_by_order():
    truth = {"a": {"x": 0, "y": 1}, "b": {"x": 3}}
    assert score(truth, {"b": {"x": 2}, "a": {"y": 1, "x": 0}}) == score([0, 1, 3], [0, 1, 2])


@pytest.mark.parametrize("blank", [None, np.nan, pd.NA, ""])
def test_a_blank_truth_is_left_out(blank):
    assert score([0, blank, 2], [0, 1, 1]) == score([0, 2], [0, 1])


def test_no_answers_at_all_score_zero():
    with pytest.warns(ZooWarning, match="2 of 2"):
        result = score([0, 3], [None, None])
    assert (result["macro_f1"], result["accuracy"], result["qwk"]) == (0, 0, -1)


def test_declared_classes_set_the_scale_and_the_order_of_the_confusion():
    assert score([0, 4], [0, 4], classes=[4, 3, 2, 1, 0]) == score([0, 4], [0, 4], classes=5)
    assert score([0, 4], [0, 4], classes=5)["macro_f1"] == pytest.approx(0.4)
    named = score(["mild"], ["severe"], classes=["none", "mild", "severe"])
    assert named["confusion"] == [[0, 0, 0], [0, 0, 1], [0, 0, 0]]

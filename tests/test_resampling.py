import numpy as np
import pandas as pd
import pytest
from scipy import stats

from zoo.errors import ZooError
from zoo.evaluation.metrics import from_confusion
from zoo.evaluation.resampling import DRAWS, degrees_of_freedom, interval, resampled, resampled_scores
from zoo.evaluation.tally import Tally
from zoo.motion.classes import Classes

MIX = (0.35, 0.3, 0.25, 0.1)


def study(rng, n_people, n_cohorts=1, n_walks=6, mix=MIX):
    """People of one class each, whom a model misjudges in a way of their own."""
    person = np.arange(n_people).repeat(n_walks)
    label = rng.choice(4, n_people, p=mix)[person]
    guess = label + rng.normal(0, 0.6, n_people)[person] + rng.normal(0, 0.4, len(person))
    return pd.DataFrame(
        {
            "cohort": person % n_cohorts,
            "subject": person,
            "walk": np.arange(len(person)),
            "seed": 0,
            "fold": 0,
            "label": label,
            "prediction": guess.round().clip(0, 3).astype(int),
        }
    )


def coverage(n_people, n_cohorts, n_studies, mix=MIX):
    rng = np.random.default_rng(1)
    everyone = study(rng, 200_000, n_walks=1, mix=mix)
    truth = from_confusion(pd.crosstab(everyone.label, everyone.prediction).to_numpy())
    covered = {"macro_f1": [], "qwk": []}
    for _ in range(n_studies):
        rows = study(rng, n_people, n_cohorts, mix=mix)
        draws = resampled_scores(Tally(rows, Classes(), by_fold=False))
        for name, hits in covered.items():
            low, high = interval(draws[name], degrees_of_freedom(rows))
            hits.append(low <= truth[name] <= high)
    return {name: np.mean(hits) for name, hits in covered.items()}


def test_the_interval_covers_the_population_score():
    for share in coverage(60, 4, n_studies=200).values():
        assert share == pytest.approx(0.95, abs=0.046)  # three standard errors


def test_the_variance_of_a_mean_is_unbiased_with_few_people():
    rows = study(np.random.default_rng(0), 6)
    accuracy = (rows.label == rows.prediction).groupby(rows.subject).mean()
    assert resampled(rows, Classes(), metric="accuracy").std() == pytest.approx(accuracy.sem(), rel=0.04)


def test_normal_draws_give_students_interval():
    draws = stats.norm.ppf(np.linspace(0, 1, 200_001)[1:-1])
    assert interval(draws, 9) == pytest.approx([-2.262, 2.262], abs=1e-3)
    assert interval(draws, 9, level=0.99) == pytest.approx([-3.250, 3.250], abs=1e-2)
    assert interval(draws, 3) is None
    assert interval(np.full(10, np.nan), 9) is None


def test_draws_depend_only_on_the_set_of_people():
    rows = study(np.random.default_rng(0), 20, 2)
    draws = resampled(rows, Classes())
    assert draws.shape == (DRAWS,)
    other_run = pd.concat([rows, rows.assign(seed=7)]).sample(frac=1, random_state=0).astype(str)
    np.testing.assert_allclose(resampled(other_run, Classes()), draws)
    opposite = rows.assign(prediction=np.where(rows.label == rows.prediction, 3 - rows.label, rows.label))
    accuracies = [resampled(run, Classes(), metric="accuracy") for run in (rows, opposite)]
    np.testing.assert_allclose(sum(accuracies), 1)


def test_cohorts_keep_their_size():
    rows = study(np.random.default_rng(0), 9, 2)
    rows["prediction"] = np.where(rows.cohort == 0, rows.label, 3 - rows.label)
    np.testing.assert_allclose(resampled(rows, Classes(), metric="accuracy"), 5 / 9)


def test_cohorts_of_one_person_are_drawn_together():
    rows = study(np.random.default_rng(0), 8, 8)
    np.testing.assert_allclose(resampled(rows, Classes()), resampled(rows.assign(cohort=0), Classes()))
    assert degrees_of_freedom(rows) == 7


def test_a_misspelt_metric():
    with pytest.raises(ZooError, match="did you mean 'macro_f1'"):
        resampled(study(np.random.default_rng(0), 5), Classes(), metric="macrof1")

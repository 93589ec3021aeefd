"""Is the leader really ahead, and do the cohorts agree on the order?"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from zoo.evaluation.resampling import margin


def paired_margins(draws: Sequence[np.ndarray], leader: int, freedom: int) -> list[float | None]:
    """For each entry's `draws` (DRAWS,), half the width of the interval on its difference from the leader.

    The leader is picked by its score, so any pair could have been the one shown: Bonferroni's correction
    counts them all. Then the intervals hold together at 95 %.
    """
    level = 1 - 0.05 / max(1, math.comb(len(draws), 2))
    return [margin(own - draws[leader], freedom, level) for own in draws]


def cohort_agreement(scores: np.ndarray) -> float | None:
    """The mean Spearman correlation between two cohorts' orders, from `scores` (entries, cohorts)."""
    orders = [ranks for ranks in rankdata(scores, axis=0).T if np.ptp(ranks) > 0]
    pairs = [np.corrcoef(first, second)[0, 1] for first, second in itertools.combinations(orders, 2)]
    return float(np.mean(pairs)) if pairs else None

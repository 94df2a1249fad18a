"""Prints SciPy's answers, which src/bench/reports/statistics.test.ts compares with ours."""

import json

import numpy as np
from scipy import stats

random = np.random.default_rng(7)


def show(**fields):
    print(json.dumps(fields))


for tasks, rate in [(20, 0.3), (43, 0.5), (60, 0.85), (200, 0.1)]:
    totals = random.integers(1, 8, tasks)
    # The trials of a task tend to agree, which is why tasks are resampled whole.
    hits = random.binomial(totals, random.beta(rate, 1 - rate, tasks))
    interval = stats.bootstrap(
        (hits, totals),
        lambda hits, totals, axis: hits.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=50_000,
        rng=random,
    ).confidence_interval
    ends = [round(end, 4) for end in interval]
    show(method="bootstrap", hits=hits.tolist(), totals=totals.tolist(), interval=ends)

for tasks in [2, 17, 300]:
    for hit in [0, 1]:
        interval = stats.binomtest(hit * tasks, tasks).proportion_ci(method="exact")
        show(method="exact", tasks=tasks, hit=hit, interval=[round(end, 9) for end in interval])

for tasks, low, high in [(5, -3, 4), (12, -2, 5), (15, -4, 2), (10, 1, 6), (14, -1, 2)]:
    differences = random.integers(low, high, tasks)
    result = stats.permutation_test((differences,), np.sum, permutation_type="samples", n_resamples=np.inf)
    show(method="permutation", differences=differences.tolist(), p=round(result.pvalue, 12))

for better, worse in [(9, 1), (30, 18), (520, 480), (4, 4)]:
    p = stats.binomtest(better, better + worse).pvalue
    show(method="mcnemar", better=better, worse=worse, p=round(p, 12))

"""By simulation: how much times help to find careless people, and whether weighted intervals still cover.

python benchmarks/weaker_data.py times | weights
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import heedful


def by_kind_of_time(seed):
    """The same people three times: with item times, with their sums per screen, and with none."""
    made = heedful.simulate(2000, (6, 6, 6), truth={"careless_rate": 0.1}, seed=seed)
    survey, careless = made.survey, made.persons["careless"]
    sums = np.transpose([survey.seconds[:, columns].sum(axis=1) for columns in survey.scales.values()])
    survey = replace(survey, screens=("page1", "page2", "page3"), screen_sizes=(6, 6, 6), screen_seconds=sums)
    for times in ("item", "screen", "none"):
        fit = heedful.fit_model(survey, "joint", {"times": times})
        flagged, rate = fit.persons["p_careless"] > 0.5, fit.parameters.set_index("name").loc["careless_rate"]
        found = {"sensitivity": flagged[careless].mean(), "specificity": 1 - flagged[~careless].mean()}
        yield {"times": times, "converged": fit.converged, "rate": rate["estimate"], "its SD": rate["sd"]} | found


def coverage_under_weights(seed):
    """Two groups, of whom those low on the first trait are sampled a third as often."""
    truth = {"mean[s1,B]": 0.4, "careless_rate[A]": 0.05, "careless_rate[B]": 0.15}
    made = heedful.simulate({"A": 2000, "B": 2000}, (4, 4), truth=truth, seed=seed)
    chance = np.where(made.persons["s1"] < 0, 0.25, 0.75)
    drawn = np.random.default_rng([seed, 1]).random(len(chance)) < chance
    sample = made.survey.take(drawn)
    sample = replace(sample, persons=sample.persons.assign(weight=1 / chance[drawn]))
    fit = heedful.fit_model(sample, "joint", {"reference_group": "A"})
    table = fit.parameters.set_index("name")
    covered = made.truth[table.index].between(table["lower"], table["upper"])
    of_groups = covered[covered.index.str.match(r"mean|careless_rate\[")]
    return {"converged": fit.converged, "all parameters": covered.mean(), "group means and rates": of_groups.mean()}


if __name__ == "__main__":
    if sys.argv[1:] == ["times"]:
        rows = pd.DataFrame(row for seed in range(5) for row in by_kind_of_time(seed))
        print(rows.groupby("times", sort=False).mean().round(3))
    elif sys.argv[1:] == ["weights"]:
        print(pd.DataFrame(map(coverage_under_weights, range(60))).agg(["mean", "sem"]).round(3))
    else:
        sys.exit(__doc__)

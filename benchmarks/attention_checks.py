"""How well the screen-time model and each index predict a failed attention check that none of them sees.

    python benchmarks/attention_checks.py [../shared/data/grid-clicks-sciops]

The data are those of Zorowitz, Solis, Niv and Bennett (2023): the 393 people in their table of metrics.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

import heedful
from heedful.study.screening import INDICES

PAGES = {
    "mania": (7, 4),
    "depression": (7, 4),
    "anxiety": (7, 4),
    "artistic": (6, 7),
    "greed": (6, 7),
}  # items, options


def survey_and_failures(folder):
    answers, pages, metrics = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("answers", "pages", "metrics"))
    answers = answers.merge(pages[["subject", "page", "page_position"]])
    answers["position"] = answers.sort_values(["page_position", "row_position"]).groupby("subject").cumcount() + 1
    answers["name"] = answers["page"] + "_" + answers["item"].str[-3:]
    wide = answers.pivot(index="subject", columns="name", values="value")
    wide = wide.join(answers.pivot(index="subject", columns="name", values="position").add_suffix("_at"))
    wide = wide.join(pages.pivot(index="subject", columns="page", values="page_rt_ms")).loc[metrics["subject"]]

    shown = {page: [f"{page}_q{n + 1:02}" for n in range(items + 1)] for page, (items, _) in PAGES.items()}
    scales = {page: {"items": shown[page][:-1], "options": list(range(PAGES[page][1]))} for page in PAGES}
    scales["artistic"]["stored_reversed"] = [f"artistic_q0{n}" for n in (3, 5, 6)]
    survey = heedful.rebuild(
        wide.reset_index(),
        input={"format": "wide", "time_unit": "ms"},
        columns={"person": "subject", "position": "{item}_at"},
        scales=scales,
        screens={page: {"items": shown[page], "time": page} for page in PAGES},
    ).survey()
    return survey, metrics.set_index("subject")["infreq"][survey.persons["person"]].to_numpy() > 0


def auc(suspicion, failed):
    """Along the last axis. A person without a value counts as tied with the median."""
    ranks = rankdata(np.where(np.isnan(suspicion), np.nanmedian(suspicion), suspicion), axis=-1)
    n = failed.sum(axis=-1)
    return ((ranks * failed).sum(axis=-1) - n * (n + 1) / 2) / (n * (failed.shape[-1] - n))


if __name__ == "__main__":
    default = Path(__file__).parents[2] / "shared" / "data" / "grid-clicks-sciops"
    survey, failed = survey_and_failures(Path(sys.argv[1]) if sys.argv[1:] else default)
    indices = heedful.screen(survey).indices
    suspicions = {
        name: indices[name].to_numpy(float) * (-1 if index.careless_when_low else 1)
        for name, index in INDICES.items()
        if name in indices and indices[name].notna().any()
    }
    fit = heedful.fit_model(survey, "joint")
    print(fit, {name: fit.diagnostics.get(name) for name in ("min_ess", "max_r_hat", "divergences", "seconds")})
    suspicions["joint" + " (NOT CONVERGED)" * (not fit.converged)] = fit.persons["p_careless"].to_numpy()
    resamples = np.random.default_rng(1).integers(len(failed), size=(2000, len(failed)))
    for name, suspicion in suspicions.items():
        lower, upper = np.quantile(auc(suspicion[resamples], failed[resamples]), [0.025, 0.975])
        print(f"{name:28} {auc(suspicion, failed):.2f} [{lower:.2f}, {upper:.2f}]")

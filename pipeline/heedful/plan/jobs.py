"""The work that workers do. They write nothing: only the process that holds the output's lock may."""

import numpy as np
import pandas as pd

from heedful.fit import Fit
from heedful.study.analysis import Analysis
from heedful.survey import Survey
from heedful.workers import Progress


def fit_job(survey: Survey, model: str, analysis: Analysis, keep: np.ndarray | None, progress: Progress) -> Fit:
    from heedful.fitting import fit_model

    progress("started")
    return fit_model(survey, model, analysis, keep=keep, progress=progress)


def score_job(fit: Fit, survey: Survey, progress: Progress) -> pd.DataFrame:
    from heedful.scoring import score

    progress("started")
    return score(fit, survey)

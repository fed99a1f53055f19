"""The people of a survey about whom one design can say something."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from heedful.estimation.nodes import person_keys
from heedful.models.design import Design
from heedful.models.observed import Observed, observe
from heedful.survey import Survey


@dataclass(frozen=True)
class Cohort:
    """The survey's `rows`, in an order that their ids fix, so that row order changes nothing."""

    rows: np.ndarray
    data: Observed
    keys: np.ndarray

    @classmethod
    def of(cls, design: Design, survey: Survey, fences: np.ndarray, keep: np.ndarray) -> Self:
        data, keys = observe(design, survey, fences), person_keys(survey.persons["person"])
        rows = np.flatnonzero(keep & data.informative)
        rows = rows[np.argsort(keys[rows], kind="stable")]
        return cls(rows, data.take(rows), keys[rows])

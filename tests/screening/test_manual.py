"""The manual's settings work, and it leaves out no column or reason."""

import re
import tomllib
from pathlib import Path

import numpy as np

from heedful.screening import screen
from heedful.screening.score import REASONS
from screening.surveys import likert, survey_of

MANUAL = (Path(__file__).parents[2] / "docs/indices.md").read_text("utf-8")


def test_the_manual_matches_the_output():
    settings = tomllib.loads("".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)))["screening"]
    survey = survey_of(likert(40, 6), group=["a", "b"] * 20, checks=("c",), failed_checks=np.zeros((40, 1)))
    columns = screen(survey, settings).indices.columns
    assert {"flag_strict", "flag_sweep-5"} <= set(columns)
    general = {re.sub(r"_(conservative|liberal|strict|sweep-\d)$", "_NAME", column) for column in columns[1:]}
    names = {re.sub(r"\[.*|_reason$", "", name) for name in general}
    assert [name for name in (*names, *REASONS) if f"`{name}`" not in MANUAL] == []

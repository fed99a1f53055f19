"""Giving the same answer over and over. These see the options as chosen, whatever the items' keys."""

import numpy as np

from heedful.screening.block import Block
from heedful.screening.sample import Sample
from heedful.screening.score import Score, Scores, dot, ratio, score

FEWEST_ANSWERS = 5  # fewer are often all alike by chance


def long_string(block: Block, sample: Sample) -> Scores:
    """The longest and the average run of one option. High is careless."""
    items = len(block.survey.items)
    runs = items - np.count_nonzero(block.shown.repeats(), axis=1)  # as in R, a gap is a run of one
    return {
        "long_string": score(block.shown.longest(), no_answers=block.answers == 0),
        "long_string_average": score(items / runs, no_answers=block.answers == 0),
    }


def long_string_by_scale(block: Block, sample: Sample) -> Scores:
    """Each scale's longest run, and the least share of an answered scale that its run covers. High is careless."""
    scores = {}
    least = np.full(len(block), np.nan)
    for (name, columns), shown in zip(sample.scales.items(), block.shown.split([*sample.scales.values()]), strict=True):
        longest = shown.longest()
        scores[f"long_string[{name}]"] = by_scale = score(longest, no_answers=longest == 0)
        if len(columns) > 1:  # a single answer is always a full run
            least = np.fmin(least, by_scale.values / len(columns))
    return {**scores, "long_string_share": _share(least, block, too_few_scales=np.isnan(least))}


def same_option_share(block: Block, sample: Sample) -> Scores:
    """The share of a person's answers on the option that they chose most. High is careless."""
    options = range(1, int(block.options.max(initial=1)) + 1)
    by_item = np.ascontiguousarray(block.options.T)
    most = np.max([(by_item == option).sum(axis=0, dtype=np.int32) for option in options], axis=0)
    return {"same_option_share": _share(ratio(most, block.answers), block), "answers": Score(block.answers)}


def _share(values: np.ndarray, block: Block, **undefined: np.ndarray) -> Score:
    return score(values, no_answers=block.answers == 0, too_few_answers=block.answers < FEWEST_ANSWERS, **undefined)


def irv(block: Block, sample: Sample) -> Scores:
    """Intra-individual response variability: the SD of a person's answers. Low is careless."""
    return {"irv": _standard_deviation(block.values, block.answers)}


def irv_parts(block: Block, sample: Sample) -> Scores:
    """IRV in consecutive parts of the questionnaire, in the order shown. Low is careless."""
    parts = np.array_split(block.shown.options, sample.settings.irv_parts, axis=1)
    return {
        f"irv[{number}]": _standard_deviation(part.astype(float), np.count_nonzero(part, axis=1))
        for number, part in enumerate(parts, 1)
    }


def _standard_deviation(values: np.ndarray, n: np.ndarray) -> Score:
    variance = ratio(n * dot(values, values) - (values @ np.ones(values.shape[1])) ** 2, n * (n - 1))
    return score(np.sqrt(variance), no_answers=n == 0, too_few_answers=n < 2)

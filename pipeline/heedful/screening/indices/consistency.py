"""Whether a person answers alike where the items are alike."""

import numpy as np

from heedful.screening.block import Block
from heedful.screening.sample import Sample
from heedful.screening.score import Score, Scores, correlation, dot, score

FEWEST_PAIRS = 3
FEWEST_TOGETHER = 10  # fewer people make any two items correlate strongly by chance


def even_odd(block: Block, sample: Sample) -> Scores:
    """Minus the Spearman-Brown correlation, across scales, of keyed odd and even half means. High is careless."""
    items = block.survey.items
    halves = np.zeros((len(items), 2 * len(sample.scales)))  # every scale's odd half, then every even half
    for scale, columns in enumerate(sample.scales.values()):
        halves[columns[::2], scale] = halves[columns[1::2], len(sample.scales) + scale] = 1
    key = np.array([[item.key] for item in items])
    mirror = np.array([[item.n_options + 1 if item.key < 0 else 0] for item in items])
    counts = block.answered @ halves
    sums = block.values @ (key * halves) + block.answered @ (mirror * halves)
    usable = np.logical_and(*np.hsplit(counts > 0, 2))
    odd, even = (half * usable for half in np.hsplit(sums / np.maximum(counts, 1), 2))
    scales = usable.sum(axis=1)
    r = correlation(scales, odd.sum(axis=1), even.sum(axis=1), dot(odd, odd), dot(even, even), dot(odd, even))
    r = np.maximum(r, -1 / 3)  # where the corrected value reaches -1
    r = np.clip(-2 * r / (1 + r), -1, 1)
    return {"even_odd": score(r, no_answers=block.answers == 0, too_few_scales=scales < 2, no_variation=np.isnan(r))}


def synonyms(block: Block, sample: Sample) -> Scores:
    """The person's correlation across item pairs that correlate strongly in the sample. Low is careless."""
    return _across_pairs("synonym", block, item_pairs(sample)["synonyms"])


def antonyms(block: Block, sample: Sample) -> Scores:
    """The person's correlation across item pairs that are opposed in the sample. High is careless."""
    return _across_pairs("antonym", block, item_pairs(sample)["antonyms"])


def item_pairs(sample: Sample) -> dict[str, np.ndarray]:
    """[later item, earlier item] masks. The later item in the study's order is always X, and the earlier one Y."""
    r, settings = sample.moments.correlation, sample.settings
    eligible = np.tril(sample.moments.together >= FEWEST_TOGETHER, -1)
    return {"synonyms": eligible & (r > settings.synonyms_above), "antonyms": eligible & (r < settings.antonyms_below)}


def _across_pairs(kind: str, block: Block, pairs: np.ndarray) -> Scores:
    later, earlier = np.flatnonzero(pairs.any(axis=1)), np.flatnonzero(pairs.any(axis=0))
    links = pairs[np.ix_(later, earlier)].T.astype(float)
    x, y = (block.options.take(columns, axis=1).astype(float) for columns in (later, earlier))
    has_x = np.minimum(x, 1)
    # Summing each X item's partners first keeps the cost the same however many pairs there are.
    partners, y_sum, y_squares = np.minimum(y, 1) @ links, y @ links, (y * y) @ links
    n = dot(has_x, partners)
    r = correlation(n, dot(x, partners), dot(has_x, y_sum), dot(x * x, partners), dot(has_x, y_squares), dot(x, y_sum))
    return {
        f"{kind}s": score(r, no_answers=block.answers == 0, too_few_pairs=n < FEWEST_PAIRS, no_variation=np.isnan(r)),
        f"{kind}_pairs": Score(n.astype(np.int32)),
    }

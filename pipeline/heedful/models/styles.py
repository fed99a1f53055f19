"""Response styles as scoring vectors, and which of them a set of items can identify."""

from collections.abc import Callable

import numpy as np

from heedful.errors import StudyError
from heedful.models.design import Response, Style
from heedful.study.analysis import Analysis
from heedful.survey import Item

FEWEST_ITEMS = 3

# Preset: its trait's name, the items that show it, and its scoring of options 0 to `top`.
PRESETS: dict[str, tuple[str, str, Callable[[np.ndarray, int], np.ndarray]]] = {
    "extreme": ("ers", "3 or more options", lambda option, top: (top >= 2) & (option % top == 0)),
    "midpoint": ("mrs", "an odd number of options, 5 or more", lambda option, top: (top >= 4) & (2 * option == top)),
    "acquiescent": ("ars", "3 or more options", lambda option, top: (top >= 2) & (2 * option > top)),
}


def choose_styles(items: tuple[Item, ...], response: Response, analysis: Analysis) -> tuple[Style, ...]:
    """The study's styles for these items. A tree has the extreme style built in."""
    chosen = ("extreme",) if response == "irtree" else analysis.chosen_styles
    if chosen == ("free",):
        styles = _free_shifts(items)
    else:
        styles = tuple(_style(name, items, analysis.scoring) for name in chosen)
    _require_independent(styles, items)
    return styles


def _style(name: str, items: tuple[Item, ...], custom: dict[str, tuple[float, ...]]) -> Style:
    if name in custom:
        trait, needs = name, f"{len(custom[name])} options, scored unequally"
        rows = [custom[name] if item.n_options == len(custom[name]) else [0] * item.n_options for item in items]
    else:
        trait, needs, score = PRESETS[name]
        rows = [score(np.arange(item.n_options), item.n_options - 1).tolist() for item in items]
    showing = [item for item, row in zip(items, rows, strict=True) if len(set(row)) > 1]
    if len(showing) < FEWEST_ITEMS:
        raise StudyError(
            f"analysis.styles: the {name} style needs at least {FEWEST_ITEMS} items with {needs}; "
            f"{_scales(items)} {len(showing)}. Choose another style, or a model without one."
        )
    if name == "acquiescent" and not any(
        {item.key for item in showing if item.scale == scale} == {-1, 1} for scale in {item.scale for item in showing}
    ):
        raise StudyError(
            "analysis.styles: the acquiescent style needs a scale with items of both keys, or agreeing cannot be told "
            "from a high trait. List the items worded against their scale under `reverse`, or drop the style."
        )
    return Style(trait, tuple(tuple(map(float, row)) for row in rows))


def _free_shifts(items: tuple[Item, ...]) -> tuple[Style, ...]:
    """Trait l raises threshold l and lowers the last one, so a person's shifts sum to zero."""
    counts = {item.n_options for item in items} - {2}
    if len(counts) != 1:
        raise StudyError(
            "analysis.styles: free threshold shifts need one number of options above 2; these items have "
            f"{sorted({item.n_options for item in items})}. Choose named styles, or fit the scales in separate studies."
        )
    top = counts.pop() - 1
    shifts = {f"shift{step}": tuple(-float(step <= k < top) for k in range(top + 1)) for step in range(1, top)}
    return tuple(_style(name, items, shifts) for name in shifts)


def _require_independent(styles: tuple[Style, ...], items: tuple[Item, ...]) -> None:
    trait_steps = [
        np.concatenate([np.full(item.n_options - 1, item.key * (item.scale == scale)) for item in items])
        for scale in {item.scale for item in items}
    ]
    steps = np.array(trait_steps + [np.concatenate([np.diff(row) for row in style.scoring]) for style in styles])
    if np.linalg.matrix_rank(steps) < len(steps):
        raise StudyError(
            f"analysis.styles: on these items, one of {', '.join(style.name for style in styles)} scores the options "
            "as a mix of the trait and the other styles does, so the data cannot tell them apart. Drop or rescore it."
        )


def _scales(items: tuple[Item, ...]) -> str:
    return f"scale {items[0].scale!r} has" if len({item.scale for item in items}) == 1 else "the scales have"

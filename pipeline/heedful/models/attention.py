"""The attention part: how likely a person is to be careless, and when."""

import numpy as np

from heedful.models.design import Array, Design, Params
from heedful.models.population import in_group


def reported_rates(design: Design, rates: dict[str, Array], group_shares: Array) -> dict[str, Array]:
    """From each group's own rates: the overall careless rate followed by the groups', and the rate by position."""
    found = {}
    if design.model.fading:
        by_position = [rates["first_careless_rate"]]
        for _ in design.sections[1:]:
            careless = by_position[-1]
            by_position.append(careless * (1 - rates["recovery_rate"]) + (1 - careless) * rates["fade_rate"])
        xp = by_position[0].__array_namespace__()
        found["careless_rate_at"] = xp.stack(by_position) @ group_shares
        by_group = xp.stack(by_position).mean(axis=0)
    else:
        by_group = rates["careless_rate"][-len(design.groups) :]
    overall = [(by_group @ group_shares)[None]] * (len(design.groups) > 1)
    return found | {"careless_rate": by_group.__array_namespace__().concatenate([*overall, by_group])}


def draw_states(design: Design, params: Params, group: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[section, person]: whether each person is careless, with the sections shown in the design's order."""
    if not design.model.careless:
        return np.zeros((1, len(group)), bool)
    states = [rng.random(len(group)) < np.exp(in_group(params["log_careless_rate"], group))]
    for _ in design.sections[1:]:
        chance = np.where(states[-1], 1 - params["recovery_rate"], in_group(params["fade_rate"], group))
        states.append(rng.random(len(group)) < chance)
    return np.array(states)

"""The population part: normal traits, with a mean for each group."""

import numpy as np

from heedful.models.design import Array, Params
from heedful.models.fusion import kept


def in_group(by_group: Array, group: Array) -> Array:
    """Each person's entry of a [..., group, person] array."""
    n_groups = by_group.shape[-2]
    if n_groups == 1:
        return by_group[..., 0, :]
    return by_group.__array_namespace__().where(np.arange(n_groups)[:, None] == group, by_group, 0).sum(axis=-2)


def traits_from(params: Params, standard: Array, group: Array) -> Array:
    """[trait, node, person] traits from independent standard normal values of the same shape."""
    traits = in_group(params["mean"], group)[:, None]
    for column, values in enumerate(standard):
        traits = traits + in_group(params["root"][:, column], group)[:, None] * values
    return kept(traits)

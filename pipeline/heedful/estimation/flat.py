"""The parts' params as one vector, which is how they travel between compiled programs."""

from functools import cache
from math import prod

import jax
import numpy as np

from heedful.models.design import Array, Design, Params
from heedful.models.parameters import labels, to_params


@cache
def shapes(design: Design) -> dict[str, tuple[int, ...]]:
    values = {family: jax.ShapeDtypeStruct((len(found),), np.float32) for family, found in labels(design).items()}
    return {name: array.shape for name, array in jax.eval_shape(lambda given: to_params(design, given), values).items()}


def flatten(design: Design, params: Params) -> Array:
    """Axes after each array's own shape are kept."""
    xp = params["slope"].__array_namespace__()
    trailing = params["slope"].shape[1:]
    return xp.concatenate([params[name].reshape(prod(shape), *trailing) for name, shape in shapes(design).items()])


def unflatten(design: Design, flat: Array) -> Params:
    params, start = {}, 0
    for name, shape in shapes(design).items():
        params[name] = flat[start : start + prod(shape)].reshape(*shape, *flat.shape[1:])
        start += prod(shape)
    return params

"""A hint to the compiler that changes no value."""

import numpy as np

from heedful.models.design import Array


def kept(array: Array) -> Array:
    """The array, held in memory under JAX instead of being computed anew inside every loop that reads it.

    XLA's processor backend otherwise merges the parts into loops too tangled to vectorise, which run five times slower.
    """
    if isinstance(array, np.ndarray):
        return array
    from jax.lax import optimization_barrier

    return optimization_barrier(array)

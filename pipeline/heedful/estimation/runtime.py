"""How JAX runs: precision, compiler settings and the cache of compiled code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import jax
import numpyro
from platformdirs import user_cache_path


@contextmanager
def precise_jax() -> Iterator[None]:
    """Float64 where asked for and full-precision matrix products, without changing the caller's own JAX code."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("heedful") / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    with jax.enable_x64(True), jax.default_matmul_precision("highest"), numpyro.validation_enabled(False):
        yield


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jax.jit`, using the widest vectors that the processor has."""
    return jax.jit(function, compiler_options={"xla_cpu_prefer_vector_width": 512} if on_cpu() else None)

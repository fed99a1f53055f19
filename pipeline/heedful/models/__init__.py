"""Models as a choice of parts. Each part is written once and runs on NumPy or JAX arrays alike."""

import os

import pytest


@pytest.fixture(autouse=True)
def _private_environment(tmp_path_factory, monkeypatch):
    """Commands see none of the developer's servers, credentials or proxies."""
    for name in list(os.environ):
        if name.upper().startswith(("PREFECT_", "AWS_", "DASK_", "FSSPEC_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("PREFECT_SERVER_ANALYTICS_ENABLED", "false")

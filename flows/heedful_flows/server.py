"""The Prefect server a run reports to: the user's own if one is configured, else a private temporary one.

Prefect's own temporary server is a second process that imports Prefect again, migrates a database on disk and
outlives a killed run. This one is a thread with its database in memory, so it starts in a fraction of the time.
"""

import asyncio
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from heedful.errors import HeedfulError
from heedful.output.urls import without_secrets

LOOPBACK = "127.0.0.1"
DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_RUNNER_SERVER_HOST": LOOPBACK,
}


def prepare_prefect(*, quiet: bool) -> None:
    """Turn telemetry off, and with `quiet` Prefect's terminal log. Prefect reads both when it is first imported."""
    for name, value in (DEFAULTS | ({"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"} if quiet else {})).items():
        os.environ.setdefault(name, value)


def configured_server() -> str | None:
    """The server named by the environment or a Prefect profile, once it has answered."""
    from prefect.client.orchestration import get_client
    from prefect.settings import get_current_settings

    if not (url := get_current_settings().api.url):
        return None
    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except Exception as error:
        raise HeedfulError(
            without_secrets(f"The Prefect server at {url} does not answer: {error}. ")
            + "Start it with `prefect server start`, or unset PREFECT_API_URL."
        ) from None
    return url


@contextmanager
def some_server() -> Iterator[None]:
    if configured_server():
        yield
    else:
        with _temporary_server():
            yield


@contextmanager
def _temporary_server() -> Iterator[None]:
    from prefect import settings

    os.environ["no_proxy"] = ",".join(filter(None, [os.getenv("no_proxy", os.getenv("NO_PROXY")), LOOPBACK]))
    listener = socket.create_server((LOOPBACK, 0))
    password = f"heedful:{secrets.token_hex()}"  # other users of this machine can reach the port
    private: dict[Any, Any] = {
        settings.PREFECT_API_URL: f"http://{LOOPBACK}:{listener.getsockname()[1]}/api",
        settings.PREFECT_API_KEY: None,
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_BASE_PATH: None,
        settings.PREFECT_SERVER_DATABASE_CONNECTION_URL: "sqlite+aiosqlite:///:memory:",
        settings.PREFECT_SERVER_UI_ENABLED: False,
        settings.PREFECT_CLIENT_CSRF_SUPPORT_ENABLED: False,
        settings.PREFECT_SERVER_CSRF_PROTECTION_ENABLED: False,
        settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,
        settings.PREFECT_LOGGING_TO_API_ENABLED: False,  # nobody could read them
    }
    with settings.temporary_settings(private):
        ready: Future[None] = Future()
        # A daemon, never stopped: Prefect's client sends its last events as the interpreter exits.
        threading.Thread(target=copy_context().run, args=(_host, listener, ready), daemon=True).start()
        ready.result()
        yield


def _host(listener: socket.socket, ready: Future[None]) -> None:
    async def serve() -> None:
        import uvicorn
        from prefect.server.api.server import create_app
        from prefect.server.database import provide_database_interface

        app = create_app(ephemeral=True)
        database = provide_database_interface()
        async with (await database.engine()).begin() as connection:
            await connection.run_sync(_create_tables, database.Base.metadata)
        ready.set_result(None)
        # Without its lifespan the app runs no migrations and no background services.
        await uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, log_level="critical")).serve(
            [listener]
        )

    try:
        asyncio.run(serve())
    except Exception as error:
        ready.set_exception(error)


def _create_tables(connection: Any, metadata: Any) -> None:
    """Not `create_all`, which trips over indexes that Prefect declares twice. Only the unique ones matter here."""
    from sqlalchemy.schema import CreateIndex, CreateTable

    for table in metadata.tables.values():
        connection.execute(CreateTable(table))
        for index in table.indexes:
            if index.unique:
                connection.execute(CreateIndex(index, if_not_exists=True))

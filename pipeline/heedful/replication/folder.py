"""A study's folder: held by one run at a time, and only ever for one choice of settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from heedful.errors import HeedfulError, StudyError
from heedful.store import read_json, write_json

SETTINGS = "settings.json"


@contextmanager
def claimed(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StudyError(f"--out {folder}: {error.strerror}. Name a writable folder.") from None
    if not (folder / SETTINGS).exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise _foreign(folder)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise HeedfulError(f"{folder}: another run is writing here. Let it end, or name another --out.") from None
    try:
        _require_same(folder, identity | {"version": version("heedful")})
        yield
    finally:
        lock.release()


def _require_same(folder: Path, identity: dict[str, Any]) -> None:
    if not (folder / SETTINGS).exists():
        write_json(identity, folder / SETTINGS)
    try:
        saved = read_json(folder / SETTINGS)
    except (ValueError, KeyError, TypeError):
        raise _foreign(folder) from None
    if changed := sorted(key for key in saved | identity if saved.get(key) != identity.get(key)):
        listed = "; ".join(f"{key} = {saved.get(key)}, not {identity.get(key)}" for key in changed)
        raise StudyError(f"--out {folder}: its results were made with {listed}. Use the same, or name another folder.")


def _foreign(folder: Path) -> StudyError:
    return StudyError(f"--out {folder}: holds files that are not a simulation study's. Name a new folder.")

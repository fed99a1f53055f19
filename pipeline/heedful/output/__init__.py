"""The output folder, held by one run at a time, whether it is local or in a store such as S3."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from heedful.errors import HeedfulError, StudyError
from heedful.study import Study

LOCK = ".lock"
TORN = ".torn"  # marks a copy of a store whose last upload never finished, until it has been rebuilt


def location(study: Study) -> str:
    """Where the user finds the results: a local path or a URL."""
    return study.resolve(study.output.path).removeprefix("file://").rstrip("/") or "/"


def local_folder(study: Study) -> Path:
    """The output folder, or the private working copy that stands in for a remote one."""
    place = location(study)
    if "://" not in place:
        return Path(place)
    copies = user_cache_path("heedful") / "outputs"
    copies.mkdir(mode=0o700, parents=True, exist_ok=True)
    return copies / sha256(place.encode()).hexdigest()[:16]


@contextmanager
def open_output(study: Study, say: Callable[[str], None] = lambda text: None) -> Iterator[Path]:
    """Lock the output. A remote one is fetched first, and published if the block ends without error."""
    place, folder = location(study), local_folder(study)
    with _locked(folder, study, say):
        if "://" not in place:
            yield folder
            return
        from heedful.output.mirror import Mirror

        mirror = Mirror(place, folder)
        if not mirror.fetch():
            (folder / TORN).touch()
        yield folder
        mirror.publish()


@contextmanager
def _locked(folder: Path, study: Study, say: Callable[[str], None]) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process, however that ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise StudyError(f"{study.label}: output.path: {folder}: {error.strerror}. Name a writable folder.") from None
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say(f"Waiting for another run that is writing to {folder}")
        try:
            lock.acquire(timeout=study.output.lock_wait)
        except Timeout:
            raise HeedfulError(
                f"{folder}: another run is still writing here after {study.output.lock_wait:g} s; this one changed "
                "nothing. Run again when it has ended, or raise output.lock_wait."
            ) from None
    try:
        yield
    finally:
        lock.release()

"""Finding a study's input files, on disk or behind a URL."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from itertools import takewhile
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from types import ModuleType
from typing import IO, Any
from urllib.parse import urlsplit

import fsspec

from heedful.errors import InputError
from heedful.study import Study

# A list of what to pass over rather than of what to take: a data file with an odd name must not vanish.
NOT_DATA = re.compile(
    r"(^|/)(\.(?!\.?/)|~\$|__MACOSX/|_SUCCESS$|_(common_)?metadata$|thumbs\.db$|desktop\.ini$|(readme|licen[cs]e|codebook)[^/]*$)"
    r"|(~|\.(toml|md|pdf|docx?|html?|png|jpe?g|py|r|ipynb|sps|bak|tmp|crdownload))$",
    re.IGNORECASE,
)
FILES_OF_FORMAT = {
    "pisa-xml": r"\.(xml|xml\.gz|zip)$",
    "odk-audit": r"audit[^/]*\.csv(\.gz)?$|\.zip$",
    "logfsm": r"(^|/)log(\.[^/]+)?\.csv$|\.zip$",
}
CHANGE_MARKS = ("mtime", "ETag", "LastModified", "Last-Modified", "updated", "created")


@dataclass(frozen=True)
class Source:
    """One input file. `modified` is whatever its store offers to tell versions apart, and empty if nothing."""

    name: str
    url: str = field(repr=False)
    size: int
    modified: str

    def open(self) -> IO[bytes]:
        with reaching(self.url):
            store, path = locate(self.url)
            if not _is_web(self.url):
                return store.open(path, "rb")
            with store.open(path, "rb", block_size=0) as download:  # not every web server can send a range
                return spooled(download)


def discover(study: Study) -> list[Source]:
    """The study's input files, sorted by name."""
    urls = [study.resolve(path) for path in study.input.path]
    own = [study.output.path, study.persons.path, study.file and str(study.file)]
    excluded = [_address(study.resolve(path)) for path in own if path]
    listings = [_list(url, study.input.format, excluded) for url in urls]
    levels = zip(*(root.split("/") for root, _ in listings), strict=False)
    base = list(takewhile(lambda level: len(set(level)) == 1, levels))
    files = {url: info for _, found in listings for url, info in found.items()}
    sources = [_source("/".join(public(url).split("/")[len(base) :]), url, info) for url, info in files.items()]
    return sorted(sources, key=lambda source: source.name)


def locate(url: str) -> tuple[Any, str]:
    """The store and the path within it. Only a URL is parsed, so a local name may hold any character."""
    return fsspec.url_to_fs(url) if _scheme(url) else (fsspec.filesystem("file"), _address(url))


def spooled(stream: IO[bytes], start: bytes = b"") -> IO[bytes]:
    """A nameless temporary copy of a stream, of which `start` has been read."""
    copy = SpooledTemporaryFile(32 << 20)  # noqa: SIM115 (the caller closes it)
    copy.write(start)
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def single(url: str) -> Source:
    """The one file at a path or URL."""
    with reaching(url):
        store, path = locate(url)
        return _source(PurePosixPath(public(url)).name, url, store.info(path))


def is_data(name: str, format: str) -> bool:
    """Whether a file met in a folder or an archive is meant as input."""
    return not NOT_DATA.search(name) and bool(re.search(FILES_OF_FORMAT.get(format, ""), name, re.IGNORECASE))


def optional(module: str, extra: str, file: str) -> ModuleType:
    """A library that only one kind of file needs."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{file}: reading it needs another package. Run `pip install "heedful[{extra}]"`.') from None


def public(url: str) -> str:
    """An address without the password or signature that it may carry."""
    if not _is_web(url):
        return url
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Turn a store's failure into a message. Each store raises its own kinds, hence the wide net."""
    try:
        yield
    except ImportError as error:
        remedy = 'Run `pip install "heedful[s3]"`.' if url.startswith("s3") else f"{error}."
        raise InputError(f"{public(url)}: reading from this store needs another package. {remedy}") from None
    except FileNotFoundError:
        raise InputError(f"{public(url)}: no such file, or it cannot be reached. Correct the path.") from None
    except Exception as error:
        cause = type(error).__name__ if _is_web(url) else getattr(error, "strerror", None) or error
        raise InputError(f"{public(url)}: cannot be opened: {cause}. Check the path and your access to it.") from None


def _list(url: str, format: str, excluded: list[str]) -> tuple[str, dict[str, Any]]:
    """The folder that names start from, and the files that one `path` entry stands for."""
    with reaching(url):
        store, path = locate(url)
        if _is_web(url) or store.isfile(path):
            return public(_address(url)).rpartition("/")[0], {_address(url): store.info(path)}
        root = path = _address(url).removeprefix(_scheme(url))
        while glob.has_magic(root) and not store.isdir(root):  # a real folder may have brackets in its name
            root = root.rpartition("/")[0]
        pattern = path[len(root) :]
        matches = store.glob(glob.escape(root) + pattern, detail=True) if pattern else {root: store.info(root)}
        files = {name: info for match in matches.items() for name, info in _files(store, *match).items()}
    scheme = _scheme(url)
    inside = [own for own in excluded if not f"{scheme}{root}/".startswith(f"{own}/")]
    urls = {scheme + name.lstrip("/") if scheme else name: info for name, info in files.items()}
    found = {
        url: info
        for url, info in urls.items()
        if is_data(url[len(scheme + root) :], format) and not any(f"{url}/".startswith(f"{own}/") for own in inside)
    }
    if format == "logfsm":  # an unpacked export is one source, known by its Log.csv
        found = {url: info for url, info in found.items() if url.lower().endswith((".zip", "/log.csv"))}
    if not found:
        raise InputError(f"{url}: no {format} files there. Correct input.path or input.format.")
    return scheme + root, found


def _files(store: Any, path: str, info: dict[str, Any]) -> dict[str, Any]:
    """A file, or all below a folder. Links are followed, or a linked delivery would be missed."""
    if info.get("islink"):
        if PurePosixPath(os.path.realpath(PurePosixPath(path).parent)).is_relative_to(os.path.realpath(path)):
            return {}
        info = store.info(os.path.realpath(path))
    if info["type"] != "directory":
        return {path: info}
    entries = {entry["name"].rstrip("/"): entry for entry in store.ls(path, detail=True)}
    visible = [name for name in entries if name != path and not name.rpartition("/")[2].startswith(".")]
    return {name: found for below in visible for name, found in _files(store, below, entries[below]).items()}


def _source(name: str, url: str, info: dict[str, Any]) -> Source:
    modified = next((str(info[mark]) for mark in CHANGE_MARKS if mark in info), "")
    return Source(name, url, info.get("size") or 0, modified)


def _address(url: str) -> str:
    """One spelling for each place."""
    scheme = _scheme(url)
    return url.rstrip("/") if scheme else os.path.normpath(url.removeprefix("file://")).replace(os.sep, "/")


def _scheme(url: str) -> str:
    scheme, mark, _ = url.partition("://")
    return scheme + mark if mark and scheme != "file" else ""


def _is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))

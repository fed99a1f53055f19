"""A person's id alone decides their bucket, so all their rows meet there whenever they arrive."""

from zlib import crc32

import numpy as np
import pyarrow as pa

from heedful.etl.rows import Text, grouped, inverse

BUCKETS = 64


def bucket_of(ids: pa.Array) -> np.ndarray:
    return (np.fromiter(map(crc32, ids.cast(pa.binary()).to_pylist()), np.uint32, len(ids)) % BUCKETS).astype(np.int8)


def by_bucket(person: Text) -> tuple[Text, np.ndarray]:
    """The same column with codes that rise bucket by bucket, and each code's bucket."""
    buckets = bucket_of(person.names)
    order = grouped(buckets)
    return Text(inverse(order).astype(np.int32).take(person.codes), person.names.take(order)), buckets[order]


def bucket_starts(sorted_buckets: np.ndarray) -> list[int]:
    """Where each bucket begins, and then where the last one ends."""
    return np.searchsorted(sorted_buckets, np.arange(BUCKETS + 1, dtype=sorted_buckets.dtype)).tolist()

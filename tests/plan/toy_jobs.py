"""Jobs for the worker tests. Workers import this module, so it imports next to nothing."""

import os
import signal
import time

from heedful.errors import InputError


class LibraryError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def process_id(progress):
    print("a library that prints")
    progress("halfway")
    return os.getpid()


def sleep(progress):
    progress(str(os.getpid()))
    time.sleep(600)


def die(progress):
    os.kill(os.getpid(), signal.SIGKILL)


def refuse(progress):
    raise InputError("data.csv: row 3: wrong")


def crash(progress):
    raise LibraryError(1, 2)


def thread_limits(progress):
    return os.environ["OMP_NUM_THREADS"], os.environ["PJRT_NPROC"]

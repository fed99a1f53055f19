"""Running the command, and servers for it on loopback."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

HEEDFUL = [sys.executable, "-P", "-m", "heedful_flows"]


def heedful(*arguments, code=0, **options):
    """Run a command to its end, which must be this exit code and no traceback."""
    done = subprocess.run([*HEEDFUL, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stdout + done.stderr
    return done


@contextmanager
def running(*command, log=Path(os.devnull)):
    """A background process, ended afterwards with all that it started."""
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    try:
        yield process
    finally:
        if process.poll() is None:
            for one in [*psutil.Process(process.pid).children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

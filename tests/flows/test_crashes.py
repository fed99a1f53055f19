"""Kills, a full disk and simultaneous runs, against the real command."""

import json
import random
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pyarrow.parquet as pq
import pytest

from flows.processes import HEEDFUL, heedful, running
from heedful.plan import Request
from heedful.plan.harness import Harness
from heedful.plan.order import carry_out
from heedful.study import load_study
from plan.support import assert_same_tables, deliver, write_study

pytestmark = pytest.mark.slow


def screen_here(folder):
    """A run in this process, which spares the imports."""
    record = carry_out(load_study(folder / "study.toml"), Request("screen"), Harness(None))
    assert not record.failures
    assert not record.stale


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The output of one clean run, with and without the late delivery."""
    outputs = {}
    for late in (False, True):
        folder = tmp_path_factory.mktemp("clean")
        write_study(folder, people=60)
        set_late_delivery(folder, late)
        screen_here(folder)
        outputs[late] = folder / "out"
    return outputs


def set_late_delivery(folder, present):
    if present:
        deliver(folder, "late", range(50, 110))
    else:
        (folder / "logs/late.csv").unlink(missing_ok=True)


@contextmanager
def polling_reader(out):
    """Read every visible file again and again, and collect what could not be read."""
    stop, unreadable, read = threading.Event(), [], set()

    def poll():
        while not stop.wait(0.05):
            for file in [*out.glob("[!.]*.*"), *out.glob("[!._]*/[!.]*.*")]:
                try:
                    with suppress(FileNotFoundError), file.open("rb") as opened:
                        json.load(opened) if file.suffix == ".json" else pq.read_metadata(opened)
                        read.add(file.relative_to(out).parts[0])
                except Exception as error:
                    unreadable.append((file, error))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not unreadable
    assert {"responses", "indices.parquet", "run.json"} <= read


@contextmanager
def screening(study):
    """The command, from the moment it has done its imports and taken the lock."""
    with subprocess.Popen([*HEEDFUL, "screen", study], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr.readline().startswith(b"etl:")
        yield process


def test_fifty_kills_lose_nothing_and_never_show_half_a_file(tmp_path, clean):
    study, chance = write_study(tmp_path, people=60), random.Random(1)
    with screening(study) as process:
        started = time.monotonic()
        process.wait()
        window = time.monotonic() - started
    kills, late = 0, False
    with polling_reader(tmp_path / "out"):
        while kills < 50:
            set_late_delivery(tmp_path, late := not late)
            with screening(study) as process:
                time.sleep(chance.uniform(0, window))
                process.kill()
            if process.returncode == 0:
                window *= 0.8  # the machine has become less busy
            else:
                kills += 1
            if chance.random() < 0.3:  # the deliveries may change again before the next run
                set_late_delivery(tmp_path, late := not late)
            screen_here(tmp_path)
            assert_same_tables(tmp_path / "out", clean[late])


def test_two_runs_at_once_take_turns(tmp_path, clean):
    study = write_study(tmp_path, people=60)
    with polling_reader(tmp_path / "out"), ExitStack() as stack:
        runs = [stack.enter_context(running(*HEEDFUL, "screen", study)) for _ in range(2)]
        assert [run.wait() for run in runs] == [0, 0]
    assert_same_tables(tmp_path / "out", clean[False])
    assert len(list((tmp_path / "out/runs").iterdir())) == 1


# A small real file system, mounted in a namespace that only this command sees. What is on it is copied out after.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=32m none disk && cp -a out disk/out || exit 99
head -c $(( ($(df -k --output=avail disk | tail -1) - $0) * 1024 )) /dev/zero > disk/filler
"$@"; code=$?
rm -r out && cp -a disk/out out && exit $code
"""


@pytest.mark.parametrize("free_kilobytes", [0, 40, 400])
def test_a_full_disk_is_named_and_loses_nothing(tmp_path, clean, free_kilobytes):
    namespace = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*namespace, "mount", "-t", "tmpfs", "none", tmp_path]).returncode:
        pytest.skip("needs Linux user namespaces to mount a small disk")
    study = write_study(tmp_path, people=60)
    heedful("screen", study)
    set_late_delivery(tmp_path, True)
    (tmp_path / "disk").mkdir()
    (tmp_path / "small.toml").write_text(study.read_text() + '[output]\npath = "disk/out"')
    command = [*namespace, "sh", "-c", ON_A_SMALL_DISK, str(free_kilobytes), *HEEDFUL, "screen", "small.toml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "disk is full" in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr
    with polling_reader(tmp_path / "out"):
        heedful("screen", study)
    assert_same_tables(tmp_path / "out", clean[True])

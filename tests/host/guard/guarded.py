"""Starts programs under `cacherot guard`, and watches them from outside."""
import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from project import BUILD, CHECKED_COMMAND

WORKLOAD = BUILD / "guard" / "workload"
FAULTS = ["--event", "page-faults", "--threshold", "2000"]
PATIENCE_SECONDS = 60
RUNNING, HELD, STOPPED = "R", "t", "T"


def state(thread):
    return Path(f"/proc/{thread}/stat").read_text().rpartition(")")[2].split()[0]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def wait_for_state(thread, wanted):
    wait_until(lambda: state(thread) == wanted)


def runnable_percent(thread, seconds):
    """Time on a CPU or queued for one: the CPU share that it would have on an idle machine."""
    def read():
        on_cpu, queued, _ = Path(f"/proc/{thread}/task/{thread}/schedstat").read_text().split()
        return int(on_cpu) + int(queued), time.monotonic_ns()
    used, began = read()
    time.sleep(seconds)
    used_now, now = read()
    return 100 * (used_now - used) / (now - began)


def read_line(process, name="stdout"):
    stream = getattr(process, name)
    assert select.select([stream], [], [], PATIENCE_SECONDS)[0]
    return stream.readline().decode().strip()


@contextlib.contextmanager
def job(*command, **options):
    """A process group of its own, as a shell would make, which ends with the block."""
    process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0,
                               process_group=0, **options)
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def guarded(*workload, options=(), command=CHECKED_COMMAND, **more):
    """Gives the guard's process and the id of the workload's busy thread."""
    with job(command, "guard", *FAULTS, *options, "--", WORKLOAD, *workload, **more) as guard:
        yield guard, int(read_line(guard))

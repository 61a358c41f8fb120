"""A running `cacherot stress`, and ways to harm it from outside through /proc/PID/mem."""
import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

from boot.log import Log
from project import CHECKED_COMMAND

CORES = sorted(os.sched_getaffinity(0))
ONE_CORE = f"cores={CORES[-1]}"
PATIENCE_SECONDS = 120


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Victim:
    def __init__(self, *options):
        self.process = subprocess.Popen([CHECKED_COMMAND, "stress", "--memory", "48", *options],
                                        stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
        self.proc = Path(f"/proc/{self.process.pid}")
        self.log = Log()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def wait_for(self, record_type, **fields):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.log.all(record_type, **fields):
            left = deadline - time.monotonic()
            assert left > 0 and select.select([self.process.stdout], [], [], left)[0], self.log.text
            data = self.process.stdout.read(65536)
            assert data, f"{self.log.text}\n{self.process.stderr.read().decode()}"
            self.log.feed(data)
        return self.log.all(record_type, **fields)[0]

    def threads(self):
        return [task for task in (self.proc / "task").iterdir() if task.name != self.proc.name]

    def let_run(self, ms):
        """Until the loops have had this much CPU time, however busy the machine is."""
        def used_ms():
            fields = [(task / "stat").read_text().rsplit(")")[-1].split()
                      for task in self.threads()]
            return sum(int(each[11]) for each in fields) * 1000 / os.sysconf("SC_CLK_TCK")
        goal = used_ms() + ms
        wait_until(lambda: used_ms() >= goal)

    @contextlib.contextmanager
    def stopped(self):
        """Gives the process's memory as a file."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            with open(self.proc / "mem", "r+b", buffering=0) as memory:
                yield memory
        except PermissionError:
            pytest.skip("this system does not let a parent write to its child's memory")
        finally:
            self.process.send_signal(signal.SIGCONT)

    def flip(self, address, bit):
        with self.stopped() as memory:
            word = int.from_bytes(os.pread(memory.fileno(), 8, address), "little")
            os.pwrite(memory.fileno(), (word ^ 1 << bit).to_bytes(8, "little"), address)

    def write(self, address, data):
        with self.stopped() as memory:
            os.pwrite(memory.fileno(), data, address)

    def mappings(self):
        """Start, end, rights and name."""
        rows = [line.split(maxsplit=5) for line in (self.proc / "maps").read_text().splitlines()]
        return [(*(int(end, 16) for end in row[0].split("-")), row[1], row[-1]) for row in rows]

    def address_of(self, function):
        base = min(start for start, _, _, name in self.mappings() if name == str(CHECKED_COMMAND))
        symbols = subprocess.check_output(["nm", CHECKED_COMMAND], text=True).splitlines()
        return base + next(int(line[:16], 16) for line in symbols if line[19:] == function)

    def finish(self, by=None):
        """Returns the exit status and the `end` record, which has to be the last."""
        if by is not None:
            self.process.send_signal(by)
        output, errors = self.process.communicate(timeout=PATIENCE_SECONDS)
        self.log.feed(output)
        assert b"Sanitizer" not in errors and b"runtime error" not in errors, errors.decode()
        assert self.log.records[-1]["type"] == "end", self.log.text
        return self.process.returncode, self.log.records[-1]

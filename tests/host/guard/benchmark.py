"""`make bench-guard`: what the guard costs, and how closely it keeps a duty."""
import os
import sys
import time
from pathlib import Path

from host.guard.guarded import guarded, runnable_percent
from project import BUILD

SECONDS = 5
MOST_IDLE_PERCENT = 1


def cpu_seconds(pid):
    """By the process's CPU clock, which also counts the threads that have ended."""
    return time.clock_gettime(~pid << 3 | 2)


def measure(role, duty):
    options = ["--config", os.devnull, "--duty", duty]
    with guarded(role, options=options, command=BUILD / "cacherot") as (guard, worker):
        time.sleep(1.5)
        children = Path(f"/proc/{guard.pid}/task/{guard.pid}/children").read_text().split()
        ours = {guard.pid, *map(int, children)} - {worker}
        before, began = sum(map(cpu_seconds, ours)), time.monotonic()
        share = runnable_percent(worker, SECONDS)
        cost = 100 * (sum(map(cpu_seconds, ours)) - before) / (time.monotonic() - began)
    print(f"{role:8}{duty:5}%{share:15.1f}%{cost:13.2f}%")
    return cost


if __name__ == "__main__":
    print("program   duty  program's share  guard's cost (of one core)")
    idle_percent = measure("spin", 50)
    for percent in (75, 50, 25):
        measure("fault", percent)
    if idle_percent >= MOST_IDLE_PERCENT:
        sys.exit(f"the idle cost is not under {MOST_IDLE_PERCENT}% of a core")

"""Who is held back, by how much, and that nobody stays held."""
import json
import os
import random
import signal
import subprocess
import time

import pytest

from host.guard.guarded import (FAULTS, HELD, RUNNING, WORKLOAD, guarded, job, read_line,
                                runnable_percent, state, wait_for_state)
from project import BUILD, CHECKED_COMMAND, cacherot

RELEASE_COMMAND = BUILD / "cacherot"


def summary_of(guard):
    guard.terminate()
    return json.loads(guard.communicate(timeout=60)[1].splitlines()[-1])


def comes_near(thread, duty):
    """A busy machine can spoil a window, so one good one among several is enough."""
    wait_for_state(thread, HELD)
    return any(abs(runnable_percent(thread, 0.8) - duty) < 8 for _ in range(20))


@pytest.mark.parametrize("shape, duty", [("", 25), ("thread", 50), ("child", 75), ("orphan", 25)])
def test_a_program_that_faults_fast_is_held_to_the_duty(shape, duty):
    with guarded("fault", shape, options=["--duty", duty]) as (_, worker):
        assert comes_near(worker, duty)


def test_a_busy_but_quiet_program_is_left_alone():
    with guarded("spin", options=["--json", "--threshold", 20000]) as (guard, worker):
        for _ in range(100):
            assert state(worker) == RUNNING
            time.sleep(0.005)
        summary = summary_of(guard)
    assert summary["holds"] == 0 and summary["events"] > 0 and summary["cpu_ms"] > 0


@pytest.mark.parametrize("shape", ["thread", "child"])
def test_a_running_process_is_guarded_until_ctrl_c(shape):
    with job(WORKLOAD, "fault", shape) as program:
        worker = int(read_line(program))
        with job(CHECKED_COMMAND, "guard", *FAULTS, "--json", "--pid", program.pid) as guard:
            assert comes_near(worker, 50)
            guard.send_signal(signal.SIGTSTP)
            os.waitpid(guard.pid, os.WUNTRACED)
            assert state(worker) == RUNNING
            guard.send_signal(signal.SIGCONT)
            wait_for_state(worker, HELD)
            guard.send_signal(signal.SIGINT)
            assert json.loads(guard.communicate(timeout=60)[0])["holds"] > 0
        assert guard.returncode == 0 and state(worker) == RUNNING
        assert os.waitpid(program.pid, os.WUNTRACED | os.WNOHANG) == (0, 0)


def test_guarding_by_pid_ends_with_the_process():
    with job(WORKLOAD, "fault") as program:
        with job(CHECKED_COMMAND, "guard", *FAULTS, "--pid", program.pid) as guard:
            wait_for_state(program.pid, HELD)
            program.kill()
            assert b"held back" in guard.communicate(timeout=60)[0]
        assert (guard.returncode, program.wait()) == (0, -signal.SIGKILL)


@pytest.mark.parametrize("rounds", [20, pytest.param(500, marks=pytest.mark.long)])
def test_killing_the_guard_never_leaves_the_program_stopped(rounds):
    chance = random.Random(7)
    for number in range(rounds):
        shape = chance.choice(["", "thread", "child", "orphan"])
        with guarded("fault", shape, options=["--duty", 20], command=RELEASE_COMMAND) as (
                guard, worker):
            if number % 2:
                time.sleep(chance.uniform(0, 0.3))
            else:
                wait_for_state(worker, HELD)
            guard.kill()
            guard.wait()
            wait_for_state(worker, RUNNING)


def test_a_process_that_is_already_traced_is_refused():
    with guarded("fault", options=["--duty", 1]) as (guard, worker):
        while True:
            wait_for_state(worker, HELD)
            guard.send_signal(signal.SIGSTOP)
            os.waitpid(guard.pid, os.WUNTRACED)
            if state(worker) == HELD:
                break
            guard.send_signal(signal.SIGCONT)
        result = cacherot("guard", *FAULTS, "--pid", worker)
    assert result.returncode == 2 and "other guard" in result.stderr


def test_short_lived_children_come_to_no_harm():
    script = "for i in $(seq 150); do echo $i | cat; done | tail -n 1"
    result = cacherot("guard", *FAULTS, "--threshold", 0, "--json", "--", "sh", "-c", script)
    assert result.stdout == "150\n" and json.loads(result.stderr)["holds"] > 0


@pytest.mark.parametrize("refresh_ms", [0, 50])
def test_stale_caches_are_refreshed_where_the_program_runs(refresh_ms):
    core = max(os.sched_getaffinity(0))
    script = "while [ $((i += 1)) -le 6 ]; do sleep 0.06; done"
    result = cacherot("guard", *FAULTS, "--duty", 100, "--refresh-ms", refresh_ms, "--json", "--",
                      "taskset", "-c", core, "sh", "-c", script)
    assert json.loads(result.stderr)["refreshed_cores"] == ([core] if refresh_ms else [])


def with_pmu(mode):
    return {**os.environ, "LD_PRELOAD": str(BUILD / "guard" / "fake_pmu.so"), "FAKE_PMU": mode}


@pytest.mark.parametrize("mode, advice", [("absent", "--event page-faults"),
                                          ("forbidden", "perf_event_paranoid")])
def test_without_counters_it_says_what_to_change_and_runs_nothing(mode, advice):
    result = subprocess.run([RELEASE_COMMAND, "guard", "--", "echo", "ran"], env=with_pmu(mode),
                            capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout) == (2, "") and advice in result.stderr


@pytest.mark.parametrize("mode", ["works", "half"])
def test_data_and_code_misses_are_the_default(mode):
    with job(RELEASE_COMMAND, "guard", "--threshold", 2000, WORKLOAD, "fault",
             env=with_pmu(mode)) as guard:
        wait_for_state(int(read_line(guard)), HELD)
        guard.terminate()
        assert (b"only a part" in guard.communicate(timeout=60)[1]) == (mode == "half")


def test_a_dead_counter_is_not_passed_off_as_a_quiet_program():
    with job(RELEASE_COMMAND, "guard", WORKLOAD, "fault", env=with_pmu("dead")) as guard:
        assert "not being guarded" in read_line(guard, "stderr")

"""Invented physics for the demonstration. A law gives the flips that a step should expect.

A law sees the chip's own clock, the loop, the planted miss rate, the hold time, and whether the
governor has cooled. It sees neither the governor's name nor the kind of step.
"""
import math
import random

from chip.faults import in_home_unit

SAFE_MHZ = 4200
CACHE_LOOPS = ("l1d", "l1i", "l2", "l3", "missrate", "retention")


def stress(mhz):
    return max(mhz - SAFE_MHZ, 0) / 100


def cache_weak(step, cooled):
    if step.loop not in CACHE_LOOPS:
        return 0
    flips = 1.5
    if step.loop == "missrate":
        flips = 0.02 + 2.5 * (step.begin["miss_target"] / 100) ** 2
    if step.loop == "retention":
        flips = step.begin["hold_ms"] / 500
    return stress(step.mhz) * flips * (0.02 if cooled else 1)


def alu_weak(step, cooled):
    flips = 3 if step.loop == "alu" else 0.15 if step.loop in CACHE_LOOPS else 0
    return stress(step.mhz) * flips


def sound(step, cooled):
    return 0


LAWS = {"cache-weak": cache_weak, "alu-weak": alu_weak, "sound": sound}


def scripts(law, seed):
    """Plants one flip in a step, or none, as a Poisson process would give at least one."""
    def script(step):
        if not law(step, cooled=False):
            return
        draw = random.Random(f"{seed} {step.number} {step.core}")
        # Wait for a loop's last check, so that a governor has had its chance.
        checks = 2 if step.buffer and step.loop != "retention" else 1
        cooled = False
        while checks:
            reached = yield ("loop_check",) if cooled else ("loop_check", "loop_cool")
            cooled |= reached == "loop_cool"
            checks -= reached == "loop_check"
        if draw.random() > math.exp(-law(step, cooled)):
            yield from in_home_unit(step, draw)
    return script

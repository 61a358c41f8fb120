"""The kernel's counts against those that the chip planted."""
import pytest

from boot.emulator import PASSED
from chip.amd import Zen3
from chip.chip import simulate
from chip.cpu import Pentium3, Pentium4
from chip.intel import Skylake

MISSES = ("l1d_miss", "l1i_miss", "l2_miss")
OPTIONS = "loops=alu,l2,ram clock=keep load=single passes=1 ms=40"
# The counters start a few instructions and traps before the loop, and stop as many after it.
SLACK = {"instructions": 20_000, "cycles": 4_000_000}


def check_counts(chip):
    assert chip.status == PASSED, chip.log.text
    assert {step.loop for step in chip.steps} == {"alu", "l2", "ram"}
    for step in chip.steps:
        record = chip.record_of(step)
        counters = record["counters"]
        for event in MISSES:
            assert counters[event] == step.counted[event], (event, record)
        for event, slack in SLACK.items():
            assert counters[event] == pytest.approx(step.counted[event], rel=0.1, abs=slack)
        assert step.wraps > 0
    for event in MISSES:
        assert any(step.counted[event] for step in chip.steps)


@pytest.mark.parametrize("model, arch", [(Skylake, "x86_64"), (Zen3, "x86_64"), (Skylake, "i686")])
def test_with_enough_counters_every_planted_event_is_counted(tmp_path, model, arch):
    chip = simulate(tmp_path, model(cores=2), OPTIONS, arch=arch)
    check_counts(chip)
    for step in chip.steps:
        assert [step.counted[event] for event in MISSES] == [step.events[event] for event in MISSES]


@pytest.mark.parametrize("model", [Pentium3, Pentium4])
def test_few_counters_take_turns_and_give_their_shares(tmp_path, model):
    chip = simulate(tmp_path, model(), OPTIONS)
    check_counts(chip)
    for step in chip.steps:
        shares = chip.record_of(step)["counters"]["share"]
        assert min(shares.values()) < 70
        for event, share in shares.items():
            seen = 100 * step.counted_ns[event] / step.events["ticks"]
            assert share == pytest.approx(seen, abs=10), (event, shares)


@pytest.mark.parametrize("model, msr, lost_bit", [
    (Pentium3, 0x186, 22), (Pentium3, 0x186, 17), (Skylake, 0x38F, None)])
def test_a_lost_enable_or_ring_0_bit_gives_null_and_a_reason(tmp_path, model, msr, lost_bit):
    class Lossy(model):
        def wrmsr(self, core, address, value):
            if address in (msr, msr + 1):
                value = value & ~(1 << lost_bit) if lost_bit else 0
            super().wrmsr(core, address, value)

    chip = simulate(tmp_path, Lossy(), "loops=alu clock=keep load=single passes=1 ms=5")
    assert chip.status == PASSED
    assert chip.log.one("step")["counters"] is None
    assert any("counter" in skip["what"] for skip in chip.log.all("skip"))

"""Sweeps within the stock range. The chip fails a run that does not put its settings back."""
import pytest

from boot.emulator import PASSED
from chip import amd, intel
from chip.amd import Zen3
from chip.chip import simulate
from chip.cpu import Pentium3, Pentium4
from chip.intel import Skylake

SWEEP = "loops=alu load=single passes=1 ms=10 clock="


class SkylakeWithHwpOn(Skylake):
    def __init__(self, cores):
        super().__init__(cores, hwp=True)
        self.hwp_enabled = 1


class Zen3WithCppcOn(Zen3):
    def __init__(self, cores):
        super().__init__(cores, cppc=True)
        self.cppc_enable.value = 1


@pytest.mark.parametrize("model, lowest_mhz", [
    (Skylake, intel.LOWEST * 100), (SkylakeWithHwpOn, intel.LOWEST * 100),
    (Zen3, amd.PSTATES[-1][0]), (Zen3WithCppcOn, None)])
def test_a_sweep_measures_each_clock_voltage_and_temperature(tmp_path, model, lowest_mhz):
    chip = simulate(tmp_path, model(cores=2), SWEEP + "auto")
    assert chip.status == PASSED, chip.log.text
    for core in (0, 1):
        clocks = {step.mhz for step in chip.steps if step.core == core}
        assert len(clocks) >= 4 and max(clocks) == model.top_mhz
        assert lowest_mhz in (None, min(clocks))
    for step in chip.steps:
        record = chip.record_of(step)
        assert record["mhz"] == pytest.approx(step.mhz, rel=0.01)
        assert record["mv"] == pytest.approx(step.mv, abs=4)
        assert record["celsius"] == step.celsius
        assert step.mhz in (record["mhz_asked"], model.top_mhz)


def test_a_request_that_is_ignored_is_reported(tmp_path):
    chip = simulate(tmp_path, Skylake(deaf=True), SWEEP + "1000,2000")
    for step in chip.log.all("step"):
        assert step["mhz"] == pytest.approx(intel.BASE * 100, rel=0.01)
    assert any("no effect" in skip["why"] for skip in chip.log.all("skip")), chip.log.text


@pytest.mark.parametrize("model", [Pentium3, Pentium4])
def test_a_fixed_clock_is_measured_and_not_swept(tmp_path, model):
    chip = simulate(tmp_path, model(), SWEEP + "auto ms=200")
    assert chip.status == PASSED
    assert chip.log.one("step")["mhz"] == pytest.approx(model.top_mhz, rel=0.01)
    assert any("clock" in skip["what"] for skip in chip.log.all("skip"))

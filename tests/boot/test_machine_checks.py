"""QEMU's `mce` command plants machine checks, and the sweep decodes them and goes on."""
import json

import pytest

from boot.emulator import Qemu, kernel
from project import cacherot

ENDLESS = "loops=alu ms=50 passes=0 clock=keep"
IN_L1I = 0x9400000000000150
IN_L1D_ON_AMD = 0xb600000000000135
RESTART_IN_PROGRESS, IN_PROGRESS = 5, 4


def plant(machine, core, bank, status, global_status=0, address=0x1234, broadcast=False):
    reply = machine.monitor(f"mce {'-b ' * broadcast}{core} {bank} {status:#x} {global_status} "
                            f"{address:#x} 0")
    assert reply == ""


def next_machine_check(machine):
    """Also shows that the sweep goes on after it."""
    fault = machine.wait_for("fault", kind="mce", false_report=False)
    machine.wait_for("begin")
    machine.wait_for("step", faults=0)
    return fault


def fields(fault, names):
    return tuple(fault[name] for name in names.split())


@pytest.mark.parametrize("arch, cpu", [("i686", "pentium3"), ("x86_64", "Skylake-Client")])
def test_corrected_and_uncorrected_on_intel(tmp_path, arch, cpu):
    with Qemu(tmp_path, kernel(arch, ENDLESS), cpu=cpu, reboot=False, seconds=120) as machine:
        machine.wait_for("step")
        plant(machine, 0, 1, IN_L1I)
        assert fields(next_machine_check(machine), "core bank where severity address at_boot") == (
            0, 1, "l1i", "corrected", "0x1234", False)

        # A second one would reset the CPU if the handler had left MCIP set.
        for global_status in (RESTART_IN_PROGRESS, IN_PROGRESS):
            machine.wait_for("begin")
            plant(machine, 0, 2, 0xb600000000000134, global_status)
            assert fields(next_machine_check(machine), "bank where severity") == (
                2, "l1d", "uncorrected")
    assert len(machine.log.all("boot")) == 1
    assert len(machine.log.all("fault", kind="mce")) == 3

    answer = json.loads(cacherot("explain", "--json", machine.serial_path).stdout)
    assert [check["where"] for check in answer["machine_checks"]] == ["l1i", "l1d", "l1d"]


def test_on_another_core_of_an_amd_cpu(tmp_path):
    with Qemu(tmp_path, kernel("x86_64", ENDLESS + " load=all"), cpu="EPYC", cores=2, reboot=False,
              seconds=120) as machine:
        machine.wait_for("step", core=1)
        plant(machine, 1, 2, 0x940000000000017a)
        assert fields(next_machine_check(machine), "core where severity") == (1, "l2", "corrected")
        plant(machine, 1, 0, IN_L1D_ON_AMD, RESTART_IN_PROGRESS)
        assert fields(next_machine_check(machine), "core where severity") == (
            1, "l1d", "uncorrected")


def test_a_broadcast_blames_only_the_core_that_had_the_error(tmp_path):
    with Qemu(tmp_path, kernel("x86_64", ENDLESS + " cores=0 load=single"), cpu="Skylake-Client",
              cores=2, reboot=False, seconds=120) as machine:
        machine.wait_for("step")
        plant(machine, 1, 3, 0xb600000000000150, RESTART_IN_PROGRESS, broadcast=True)
        assert fields(next_machine_check(machine), "core where") == (1, "l1i")
    assert len(machine.log.all("fault", false_report=False)) == 1


def test_what_the_banks_held_at_boot_is_reported_as_such(tmp_path):
    options = "loops=alu ms=20 passes=1 clock=keep end=exit"
    with Qemu(tmp_path, kernel("i686", options), cpu="Skylake-Client", extra=["-S"],
              seconds=120) as machine:
        plant(machine, 0, 4, IN_L1I)
        machine.qmp("cont")
        machine.finish()
    fault = machine.log.one("fault")
    assert fields(fault, "kind at_boot step bank where") == ("mce", True, None, 4, "l1i")
    assert machine.log.one("end")["faults"] == 0 and machine.log.all("step")

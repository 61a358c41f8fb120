"""Each instruction-set path of the cache loops runs clean on other models of the CPU."""
import pytest

from boot.emulator import PASSED, Bochs, Qemu, kernel
from boot.stick import Stick

OPTIONS = "plan=quick loops=l1d,l2,l3,ram,coherence,missrate,retention ms=20"


def check(log, path):
    assert log.one("end")["result"] == "pass"
    paths = {begin["loop"]: begin["path"] for begin in log.all("begin")}
    assert {paths[loop] for loop in ("l1d", "l2", "ram", "retention")} == {path}
    assert {"coherence", "missrate"} <= set(paths)
    assert all(step["work"] > 0 and step["faults"] == 0 for step in log.all("step"))


@pytest.mark.parametrize("arch, cpu, machine_options, path", [
    ("i686", "pentium2", {"memory_mib": 32}, "scalar"),
    ("x86_64", "Haswell", {"cores": 2}, "avx2"),
    pytest.param("i686", "n270", {}, "sse2", marks=pytest.mark.long),
    pytest.param("i686", "Haswell", {}, "avx2", marks=pytest.mark.long),
    pytest.param("x86_64", "qemu64", {}, "sse2", marks=pytest.mark.long),
])
def test_no_false_fault_under_qemu(tmp_path, arch, cpu, machine_options, path):
    boot = kernel(arch, OPTIONS + " end=exit")
    with Qemu(tmp_path, boot, cpu=cpu, **machine_options) as machine:
        assert machine.finish() == PASSED
    check(machine.log, path)


@pytest.mark.long
@pytest.mark.parametrize("model, path", [
    ("p2_klamath", "scalar"),
    ("corei7_skylake_x", "avx512"),
])
def test_no_false_fault_under_bochs(tmp_path, model, path):
    stick = Stick(tmp_path / "stick.img", OPTIONS.replace(" ", "\n"))
    with Bochs(tmp_path, stick, model) as machine:
        machine.wait_for("end")
    check(machine.log, path)

"""Each instruction-set path of the computing loops runs clean on other models of the CPU."""
import pytest

from boot.emulator import PASSED, Bochs, Qemu, kernel
from boot.stick import Stick

OPTIONS = "plan=quick loops=alu,mul,x87,vector,crypto,store,l1i ms=40"
ALWAYS = {"alu": "scalar", "mul": "scalar", "x87": "x87", "store": "scalar", "l1i": "scalar"}
ALL_CRYPTO = "aes+clmul+crc32"


def check(log, paths):
    assert log.one("end")["result"] == "pass"
    assert {begin["loop"]: begin["path"] for begin in log.all("begin")} == {**ALWAYS, **paths}
    assert all(step["work"] > 0 and step["faults"] == 0 for step in log.all("step"))


@pytest.mark.parametrize("arch, cpu, paths", [
    ("i686", "pentium3", {"vector": "sse"}),
    ("i686", "max", {"vector": "avx2", "crypto": ALL_CRYPTO}),
    ("x86_64", "Nehalem", {"vector": "sse2", "crypto": "crc32"}),
])
def test_no_false_fault_under_qemu(tmp_path, arch, cpu, paths):
    with Qemu(tmp_path, kernel(arch, OPTIONS + " end=exit"), cpu=cpu) as machine:
        assert machine.finish() == PASSED
    check(machine.log, paths)


@pytest.mark.long
@pytest.mark.parametrize("model, paths", [
    ("p2_klamath", {}),
    ("p4_willamette", {"vector": "sse2"}),
    ("corei7_skylake_x", {"vector": "avx512", "crypto": ALL_CRYPTO}),
])
def test_no_false_fault_under_bochs(tmp_path, model, paths):
    stick = Stick(tmp_path / "stick.img", OPTIONS.replace(" ", "\n"))
    with Bochs(tmp_path, stick, model) as machine:
        machine.wait_for("end")
    check(machine.log, paths)

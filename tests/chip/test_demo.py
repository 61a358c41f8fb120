"""The article's experiment from boot to verdict, on chips whose physics is known."""
import json

import pytest

from boot.emulator import PASSED, Qemu, kernel
from chip import demo
from project import cacherot

CLAIMS = ("alu", "cache", "missrate", "retention", "governor")
SHORT = ("loops=alu,l1d,l1i,l2,missrate,retention clock=4200,4400 miss=0,100 hold=1,1000 "
         "passes=9")


def report(log):
    answer = json.loads(cacherot("report", "--json", log).stdout)
    assert answer["emulated"] and answer["damaged_lines"] == 0
    return answer["faults"], {claim: answer["claims"][claim]["verdict"] for claim in CLAIMS}


def check_no_verdict(log):
    faults, verdicts = report(log)
    assert faults == 0 and not {"supported", "refuted"} & set(verdicts.values())


@pytest.mark.parametrize("options", [SHORT, pytest.param("", marks=pytest.mark.long)],
                         ids=["short", "whole"])
def test_weak_caches_support_all_five_claims(tmp_path, options):
    _, verdicts = report(demo.run("cache-weak", tmp_path, options))
    assert verdicts == dict.fromkeys(CLAIMS, "supported")


@pytest.mark.long
def test_a_weak_adder_refutes_the_first_claim_and_supports_none(tmp_path):
    _, verdicts = report(demo.run("alu-weak", tmp_path))
    assert verdicts["alu"] == "refuted" and "supported" not in verdicts.values()


@pytest.mark.long
def test_a_sound_chip_gives_no_verdict(tmp_path):
    check_no_verdict(demo.run("sound", tmp_path))


def test_plain_qemu_gives_no_verdict(tmp_path):
    options = "plan=article ms=2 passes=1 hold=1,2 miss=0,100 end=exit"
    with Qemu(tmp_path, kernel("x86_64", options), cpu="Skylake-Client") as machine:
        assert machine.finish() == PASSED
    check_no_verdict(machine.serial_path)

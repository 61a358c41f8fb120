"""Machine checks from the command line, from Linux and from our own logs."""
import json

import pytest

from host.explain.made_up import explain, log, read_table
from project import cacherot, shared_data

FIELDS = ["class", "level", "transaction", "severity", "smca_unit"]
RAW = """\
[ 0.5] mce: [Hardware Error]: Machine check events logged
[ 0.5] mce: [Hardware Error]: CPU 3: Machine Check: 0 Bank 5: bea0000000000108
[ 0.5] mce: [Hardware Error]: TSC 0 ADDR 1ffff81 MISC d012000100000000 SYND 4d00 IPID 500b000000000
[ 0.5] mce: [Hardware Error]: PROCESSOR 2:a20f10 TIME 1600000000 SOCKET 0 APIC 6 microcode a201009
"""
DECODED = """\
[Hardware Error]: Corrected error, no action required.
[Hardware Error]: CPU:3 (19:21:0) MC0_STATUS[-|CE|MiscV|AddrV|-|-|SyndV|CECC]: 0x9c20400001010135
[Hardware Error]: Error Addr: 0x0000000001ffff81
[Hardware Error]: IPID: 0x001000b000000000, Syndrome: 0x000000001a1b2c3d
"""
MCELOG = """\
CPU 3 BANK 6
MISC 86 ADDR 1ffff81
MCi status:
STATUS 8c0000400000117a MCGSTATUS 0
CPUID Vendor Intel Family 6 Model 94
"""


@pytest.mark.parametrize("text, bank, unit, where", [
    (RAW, 5, "EX", "unknown"), (DECODED, 0, "LS", "l1d"), (MCELOG, 6, None, "l3")])
def test_pasted_lines(text, bank, unit, where):
    answer = explain(text)
    check, = answer["machine_checks"]
    assert (check["core"], check["bank"], check["address"]) == (3, bank, "0x1ffff81")
    assert (check["smca_unit"], check["where"]) == (unit, where)
    assert (answer["verdict"], answer["where"], answer["exit"]) == ("suspect", where, 1)


def test_the_vendor_is_never_guessed():
    line = "mce: [Hardware Error]: CPU 0: Machine Check: 0 Bank 1: 9400000000000135\n"
    assert "--vendor" in cacherot("explain", "-", input=line).stdout
    assert explain(line)["where"] == "unknown"
    assert explain(line, "--vendor", "intel")["where"] == "l2"
    assert explain(line + RAW)["where"] == "l1d"


def test_a_known_false_report_is_no_fault():
    answer = explain("CPU 0: Machine Check: 0 Bank 0: 90000040000f0005\nPROCESSOR 0:306c3\n")
    assert (answer["false_report"], answer["verdict"], answer["exit"]) == (True, "ordinary", 0)


def test_our_own_record_is_decoded_for_the_logs_cpu():
    cpu = {"type": "cpu", "vendor": "AuthenticAMD", "family": 25, "model": 33, "stepping": 0}
    fault = {"type": "fault", "kind": "mce", "core": 1, "bank": 0, "at_boot": True,
             "status": "0x9400000000000135", "ipid": None}
    answer = explain(log(cpu, fault))
    assert answer["where"] == "l1d" and "at boot" in answer["evidence"]


def test_public_records():
    for row in read_table(shared_data("mce.tsv")):
        options = [word for name in ("ipid", "signature") if row[name] != "-"
                   for word in (f"--{name}", row[name])]
        answer = json.loads(cacherot("explain", "--json", "--mce", row["status"], "--vendor",
                                     row["vendor"], *options).stdout)
        assert [answer[name] or "-" for name in FIELDS] == [row[name] for name in FIELDS], row
        if "TRAP" in row["note"] or row["condition"] == "memory":
            assert answer["where"] == ("ram" if row["condition"] == "memory" else "unknown"), row

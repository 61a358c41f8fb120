"""Made-up crash reports in the forms that Linux prints, and a way to have them explained."""
import csv
import json

from project import cacherot
from synthetic import line

NAMES = "RAX RBX RCX RDX RSI RDI RBP R08 R09 R10 R11 R12 R13 R14 R15".split()
STACK, HEAP = 0xffffa1c7c01ebc08, 0xffff92363bd67300
# 42 bytes of whole instructions, as many as Linux shows before the one that faulted.
LEAD_IN = "48 89 df 55 53 90 " * 7


def page_fault(address, error=0):
    return (f"BUG: unable to handle page fault for address: {address:016x}\n"
            f"#PF: error_code(0x{error:04x}) - not-present page\n"
            f"Oops: {error:04x} [#1] PREEMPT SMP NOPTI")


def trap(name, error=0):
    return f"{name}: {error:04x} [#1] SMP PTI"


PROTECTION = trap("general protection fault")


def marked(code, before=""):
    lead = (LEAD_IN + before).split()[-42:]
    first, *rest = (code + " 90" * 22).split()[:22]
    return " ".join([*lead, f"<{first}>", *rest])


def oops(heading, code, before="", ip="some_function+0x91/0x200", rsp=STACK, **given):
    """A 64-bit report. A register given as None is left out."""
    values = dict.fromkeys(NAMES, 7) | {"R15": HEAP} | {k.upper(): v for k, v in given.items()}
    fields = [f"{name}: {value:016x}" for name, value in values.items() if value is not None]
    return "\n".join([
        heading, "CPU: 1 PID: 333 Comm: worker Not tainted 6.1.0 #2", f"RIP: 0010:{ip}",
        "Code: " + (marked(code, before) if code else "Bad RIP value."),
        f"RSP: 0018:{rsp:016x} EFLAGS: 00010202",
        *(" ".join(fields[i:i + 3]) for i in range(0, len(fields), 3)),
        "Call Trace:", " caller+0x10/0x20", ""])


def old_oops(address, code, error=0, ip=0xc0123456, **registers):
    """As Linux 2.4 printed it, with the code from the instruction on."""
    return (f"Unable to handle kernel paging request at virtual address {address:08x}\n"
            f" printing eip:\n{ip:08x}\n*pde = 00000000\nOops: {error:04x}\nCPU:    0\n"
            f"EIP:    0010:[<{ip:08x}>]    Not tainted\nEFLAGS: 00010246\n"
            + "   ".join(f"{name}: {value:08x}" for name, value in registers.items())
            + f"\nCall Trace: [<c01a0040>] [<c0107a33>]\nCode: {code}\n")


def segfault(address, code, error=4, before="", ip=0x7f12345678f0, sp=0x7ffc00001230):
    return (f"prog[7]: segfault at {address:x} ip {ip:016x} sp {sp:016x} error {error:x} in prog\n"
            f"Code: {marked(code, before)}\n")


def log(*records):
    return "".join(line({"v": 1, "seq": seq, **record}) + "\r\n"
                   for seq, record in enumerate(records))


def read_table(path):
    with open(path, newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def explain(text, *options):
    result = cacherot("explain", "--json", *options, "-", input=text)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout) | {"exit": result.returncode}


def flips(answer):
    return [(each["target"], each["offset"], each["bit"]) for each in answer["candidates"]]

"""Reports as people pass them on, our own logs, and input that is no report."""
import html
import quopri
import re
import textwrap

import pytest

from host.explain.made_up import HEAP, explain, flips, log, oops, page_fault, segfault
from project import cacherot

# It takes the address, the error code, the code and two registers to find this flip.
REPORT = oops(page_fault(HEAP + 0x50), "48 8b 44 0b 10", rbx=HEAP - 0x100, rcx=0x100)
FLIP = ("code", 4, 6)
NULL_BUG = oops(page_fault(0x10), "48 8b 48 10", rax=0)


def prefixed(prefix):
    return "".join(prefix + line + "\n" for line in REPORT.splitlines())


STAMPED = prefixed("[ 1234.567890] ")
FORMS = {
    "dmesg": STAMPED,
    "dmesg -T": prefixed("[Tue Aug 25 16:41:16 2020] "),
    "pstore": prefixed("<4>[   12.345678][  T650] "),
    "syslog": prefixed("Oct  2 08:02:25 dead-beef kernel: [165537.793110] "),
    "journal": prefixed("2024-08-20T17:38:27.488639+00:00 host kernel: "),
    "kmsg": prefixed("4,1234,56789,-;"),
    "colour": STAMPED.replace("[ 1", "\x1b[32m[ 1").replace("0] ", "0] \x1b[0m"),
    "wrapped": "".join(textwrap.fill(line, 60) + "\n" for line in STAMPED.splitlines()),
    "wrapped and quoted": "".join(
        textwrap.fill(line, 50, initial_indent="> > ", subsequent_indent="> > ") + "\n"
        for line in STAMPED.splitlines()),
    "one paragraph": textwrap.fill(STAMPED, 72),
    "one line": STAMPED.replace("\n", " "),
    "a byte a line": re.sub(r" (?=<?\w\w>?\s)", "\n[ 1234.567890] ", STAMPED),
    "quoted-printable": quopri.encodestring(prefixed("> [\u00a0 1.5] ").encode()).decode(),
    "html": html.escape(STAMPED),
    "json string": '{"log": "' + STAMPED.replace("\n", "\\n") + '"}',
    "upper case": STAMPED.upper(),
    "title first": "Subject: general protection fault in foo\nan error code: 5\n\n" + STAMPED,
    "first line twice": "Subject: " + REPORT.splitlines()[0] + "\n\n" + STAMPED,
    "other talk of RIP": "RIP: a routing protocol\n"
                         + REPORT.replace("RAX", "kvm: guest rIP: 0x7f0000001000\nRAX"),
    "user registers after": REPORT + "RIP: 0033:0x7f0000001000\nCode: <0f> 05\n"
                                     "RBX: 0000000000000001 RCX: 0000000000000002\n",
    "warning after": REPORT + oops("WARNING: CPU: 1 PID: 2 at a.c:3", "0f 0b"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_one(form):
    answer = explain(FORMS[form])
    assert (len(answer["crashes"]), flips(answer)[:1]) == (1, [FLIP])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_from_windows(tmp_path, encoding):
    path = tmp_path / "oops.txt"
    path.write_bytes(STAMPED.replace("\n", "\r\n").encode(encoding))
    assert "code byte 4, bit 6" in cacherot("explain", path).stdout


def test_damage_never_turns_a_bug_into_a_flip():
    """Terminals wrap and pagers cut at any column, and web forms swallow the marked byte."""
    lines = NULL_BUG.splitlines()
    texts = [re.sub(r"<48> ", "", NULL_BUG), NULL_BUG.replace("<48>", "48")]
    for width in range(40, 200):
        texts.append("".join(line[:width] + "\n" for line in lines))
        texts.append("".join(line[:width] + ">" * (len(line) > width) + "\n" for line in lines))
        texts.append("".join(line[start:start + width] + "\n" for line in lines
                             for start in range(0, len(line), width)))
    crashes = explain(("\n" * 20).join(texts))["crashes"]
    assert len(crashes) >= len(texts)
    assert {crash["verdict"] for crash in crashes} == {"ordinary"}


def test_code_after_the_registers_of_a_system_call_is_the_kernels():
    code = re.search(r"Code: .*\n", REPORT)[0]
    text = REPORT.replace(code, "") + "RIP: 0033:0x455979\nRCX: 0000000000455979\n" + code
    assert flips(explain(text))[0] == FLIP


def test_the_gravest_of_several_reports_leads():
    text = NULL_BUG + segfault(0, "48 8b 00") + REPORT
    answer = explain(text)
    assert [each["verdict"] for each in answer["crashes"]] == ["ordinary"] * 2 + ["impossible"]
    assert flips(answer)[0] == FLIP
    assert text.splitlines()[answer["line"] - 1] == REPORT.splitlines()[0]
    shown = cacherot("explain", "-", input=text).stdout
    assert shown.startswith(f"Line {answer['line']}:")
    assert "1 impossible, 0 suspect, 2 ordinary" in shown


def exception(**fields):
    return {"type": "fault", "step": 4, "core": 0, "loop": "l1i", "kind": "exception",
            "where": "l1i", "vector": 14, "error_code": "0x4", "ip": "0x300000"} | fields


def test_our_own_exception_record():
    record = exception(cr2="0xc23bd2ba", registers={"ecx": "0x87"}, code="33c933d23bc2",
                       code_before="01d8", evidence="\x1b[2Jclean as data")
    answer = explain("# general protection fault: 0000\n" + log(record))
    assert (answer["verdict"], answer["bits"]) == ("impossible", 32)
    assert flips(answer) == [("code", 1, 6)]
    assert answer["candidates"][0]["after"] == "xor ecx,[ecx+0xC23BD233]"
    shown = cacherot("explain", "-", input=log(record)).stdout
    assert "step 4, core 0, l1i" in shown and "\x1b" not in shown


def test_a_pointer_one_bit_from_the_loops_buffer():
    begin = {"type": "begin", "step": 4, "core": 0, "buffer": "0x800000", "bytes": 32768}
    fault = exception(cr2="0x40800100", registers={"r8": "0x40800100"}, code="498b00")
    assert flips(explain(log(begin, fault))) == [("r8", None, 30)]
    alone = explain(log(fault))
    assert (alone["verdict"], alone["exit"]) == ("ordinary", 1)


def test_a_log_without_crashes_and_one_with_a_damaged_record():
    text = log({"type": "boot"}, exception(cr2="0x10", code="90"))
    answer = explain(text.replace("0x10", "0x11"))
    assert (answer["verdict"], answer["damaged_lines"], answer["exit"]) == (None, 1, 0)


ARM = ("Unable to handle kernel NULL pointer dereference at virtual address 00000000\n"
       "Internal error: Oops: 5 [#1] ARM\nr10: 00000000  r9 : 00000001\n"
       "Code: e5903000 (e5932000)\n")


@pytest.mark.parametrize("arguments, text, words", [
    (["-"], "", "standard input has no x86 crash"),
    (["-"], "a general protection fault in the morning\n", "no x86 crash"),
    (["-"], ARM, "no x86 crash"),
    (["no-such-file"], "", "no-such-file"),
    (["."], "", "folder"),
    ([], "", "one file"),
    (["--colour", "-"], "", "--colour"),
    (["--mce"], "", "needs a value"),
    (["--mce", "b200000000000150"], "", "--vendor"),
    (["--mce", "150", "--vendor", "amd"], "", "valid bit"),
    (["--mce", "b2000000000001500", "--vendor", "amd"], "", "16 digits"),
    (["--mce", "b200000000000150", "--vendor", "via"], "", "intel or amd"),
])
def test_bad_input_is_refused_with_its_cause(arguments, text, words):
    result = cacherot("explain", *arguments, input=text)
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr

"""The CPU itself, and a compiler's real output, judge the judge."""
import random
import re
import subprocess

import pytest

from host.explain.made_up import explain, flips
from project import BUILD

SIZES = [600, pytest.param(12000, marks=pytest.mark.long)]


def real_faults(bits, trials, how):
    try:
        return subprocess.run([BUILD / "tests" / f"real_faults{bits}", "1", str(trials), how],
                              capture_output=True, text=True, check=True, timeout=900).stdout
    except OSError:
        pytest.skip(f"this kernel runs no {bits}-bit programs")


@pytest.mark.parametrize("trials", SIZES)
@pytest.mark.parametrize("bits", [32, 64])
def test_what_really_happened_is_never_impossible(bits, trials):
    text = real_faults(bits, trials, "clean")
    crashes = explain(text)["crashes"]
    assert len(crashes) == text.count("oracle[") > trials / 3
    assert {0, 6, 13, 14} <= {crash["vector"] for crash in crashes}
    assert [crash for crash in crashes if crash["verdict"] == "impossible"] == []


@pytest.mark.parametrize("trials", SIZES)
@pytest.mark.parametrize("bits", [32, 64])
def test_a_flip_that_shows_is_among_the_candidates(bits, trials):
    text = real_faults(bits, trials, "flipped")
    lines = text.splitlines()
    crashes = explain(text)["crashes"]
    shown = [crash for crash in crashes if crash["verdict"] == "impossible"]
    first = 0
    for crash in shown:
        planted = ("code", *map(int, lines[crash["line"] - 2].split()[1:]))
        assert planted in flips(crash), crash
        first += planted == flips(crash)[0]
    print(f"{bits}-bit: {len(crashes)} faults, {len(shown)} impossible, {first} ranked first")
    assert len(shown) > len(crashes) / 5 and first > len(shown) * 0.6


def test_compiled_code_never_seems_to_be_entered_in_mid_instruction():
    listing = subprocess.run(["objdump", "-dj.text", "--insn-width=15", BUILD / "cacherot"],
                             capture_output=True, text=True, check=True).stdout
    code, starts = [], []
    for digits in re.findall(r"^ +\w+:\t([0-9a-f ]+)\t", listing, re.MULTILINE):
        starts.append(len(code))
        code += digits.split()

    def report(at):
        shown = " ".join([*code[at - 42:at], f"<{code[at]}>", *code[at + 1:at + 22]])
        return f"p[1] general protection ip:7f0000001000 sp:7f0000002000 error:0\nCode: {shown}\n"

    def verdicts(places):
        crashes = explain("".join(map(report, places)))["crashes"]
        assert len(crashes) == len(places)
        return ["middle" in crash["reason"] for crash in crashes]

    chooser = random.Random(1)
    assert not any(verdicts(chooser.sample(starts[42:-22], 2500)))
    inside = sorted(set(range(42, len(code) - 22)) - set(starts))
    assert sum(verdicts(chooser.sample(inside, 300))) > 30

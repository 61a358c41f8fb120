"""How little time the harness wastes, under QEMU: `make bench-harness`.

Prints the time to the first step beside memtest86+'s time to its first test, and the share of a
standard run that is spent inside loops, with the serial line charged at 115200 baud.
"""
import argparse
import tempfile
import time

from boot.emulator import PASSED, Qemu, kernel

MEMTEST = ["-kernel", "/boot/memtest86+x64.bin", "-append", "console=ttyS0,115200 nopause"]
ROUNDS = 3


def seconds_until(boot, cores, mark):
    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        with Qemu(folder, boot, cores=cores, seconds=120) as machine:
            while mark not in machine.serial_path.read_bytes():
                assert machine.running(), machine.account()
                time.sleep(0.002)
            return time.monotonic() - began


def compare_starts(cores):
    times = [(seconds_until(kernel("x86_64", "plan=standard"), cores, b'"type":"begin"'),
              seconds_until(MEMTEST, cores, b"Address test")) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*times))
    print(f"{cores} cores: first step after {ours:.2f} s, memtest86+'s first test after "
          f"{theirs:.2f} s: {ours / theirs:.2f} times as long", flush=True)


def show_share(cores, loops):
    options = f"plan=standard end=exit loops={loops}" if loops else "plan=standard end=exit"
    with tempfile.TemporaryDirectory() as folder:
        with Qemu(folder, kernel("x86_64", options), cores=cores, memory_mib=512,
                  seconds=7200) as machine:
            assert machine.finish() == PASSED, machine.account()
    end = machine.log.one("end")
    print(f"{cores} cores: {end['loop_percent']}% inside loops, in {end['steps']} steps",
          flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["start", "4", "64"],
                        help="'start', or a number of cores for the share")
    parser.add_argument("--loops", help="fewer loops, for a shorter run; all take an hour")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "start":
            compare_starts(1)
            compare_starts(4)
        else:
            show_share(int(part), arguments.loops)


if __name__ == "__main__":
    main()

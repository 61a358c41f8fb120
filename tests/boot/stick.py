"""A copy of the release image, and its files as another computer would see them."""
import os
import subprocess

from boot.log import Log
from project import BUILD

IMAGE = BUILD / "cacherot.img"
PARTITION_OFFSET = 1 << 20


class Stick:
    """`config` is the text or bytes of cacherot.cfg; None keeps the default."""

    def __init__(self, path, config=None):
        self.path = path
        subprocess.run(["cp", IMAGE, path], check=True)
        if config is not None:
            self.write("cacherot.cfg", config.encode() if isinstance(config, str) else config)

    def mtools(self, tool, *arguments, data=None):
        return subprocess.run([tool, "-i", f"{self.path}@@{PARTITION_OFFSET}", *arguments],
                              input=data, stdout=subprocess.PIPE, check=True,
                              env={**os.environ, "MTOOLS_SKIP_CHECK": "1"}).stdout

    def read(self, name):
        return self.mtools("mcopy", f"::/{name}", "-")

    def write(self, name, data):
        self.mtools("mcopy", "-o", "-", f"::/{name}", data=data)

    def delete(self, name):
        self.mtools("mdel", f"::/{name}")

    def log(self):
        return Log(self.read("cacherot.log").rstrip() + b"\n")

    def check_file_system(self):
        volume = self.path.with_suffix(".volume")
        volume.write_bytes(self.path.read_bytes()[PARTITION_OFFSET:])
        result = subprocess.run(["fsck.vfat", "-n", volume], capture_output=True, text=True,
                                env={"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
        volume.unlink()
        assert result.returncode == 0, result.stdout + result.stderr

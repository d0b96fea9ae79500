"""Boots Debian's kernel in QEMU, with uncork and BusyBox, and runs commands there."""
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import threading
import typing

import pytest

from harness import BUILD, ROOT, SANITIZED
from skips import needs_guest

CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"))
PATIENCE = 1800  # seconds for one command, after which the guest is taken to hang
# A loaded host must not look like a broken timer or a stuck CPU.
KERNEL_OPTIONS = "loglevel=1 panic=-1 no_timer_check nosoftlockup cryptomgr.notests"

# Takes a line of shell at a time from the console, and answers with its status and its two outputs.
INIT = r"""#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp /etc; chmod 777 /tmp; chmod 755 /
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >/etc/passwd
# Emulated interrupts are slow, and the kernel would lower the sampling rate for that.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
stty raw -echo
echo ready
while read -r line; do
    sh -c "$line" </dev/null >/stdout 2>/stderr
    echo $? $(stat -c %s /stdout /stderr)
    cat /stdout /stderr
    rm /stdout /stderr
done
"""


class Machine(typing.NamedTuple):
    name: str  # Debian's
    qemu: list
    console: str
    build: pathlib.Path
    sysroot: pathlib.Path
    compilers: dict

    @property
    def packages(self):
        """Where scripts/install-guest has unpacked the kernel and the tools."""
        return CACHE / f"uncork-guest-{self.name}"


AMD64 = Machine("amd64", ["qemu-system-x86_64"], "ttyS0", BUILD, pathlib.Path("/"),
                {"gcc": ["gcc"]})
# Only this processor signs return addresses. QEMU's own way of signing is much the faster.
ARM64 = Machine(
    "arm64", ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on"], "ttyAMA0",
    ROOT / "build-arm64", CACHE / "uncork-sysroot-arm64",
    {"gcc": [CACHE / "uncork-gcc-arm64/usr/bin/aarch64-linux-gnu-gcc-12",
             "-B/usr/aarch64-linux-gnu/bin"],
     "clang": ["clang", "--target=aarch64-linux-gnu"]})


def chosen_machine(*machines):
    """The one of these that make has prepared. Skips if there is none."""
    for machine in machines:
        if os.environ.get("UNCORK_GUEST") == machine.name and not SANITIZED:
            return machine
    pytest.skip(needs_guest(*("test-guest" if machine is AMD64 else "test-arm64"
                              for machine in machines)))


class Tree:
    """The guest's files."""

    def __init__(self, machine, folder):
        self.machine, self.folder = machine, folder
        self.roots = [machine.build, machine.sysroot, machine.packages]  # of libraries
        (folder / "bin").mkdir()
        (folder / "init").write_text(INIT)
        (folder / "init").chmod(0o755)
        self.copy(machine.build / "uncork", "bin/uncork")
        self.add("bin/busybox")

    def add(self, pattern):
        """Puts a file of the guest's packages into /bin."""
        file = next(self.machine.packages.glob(pattern))
        self.copy(file, f"bin/{file.name}")

    def add_python(self):
        root = CACHE / f"uncork-guest-python-{self.machine.name}"
        self.roots.append(root)
        self.copy(root / "usr/bin/python3", "bin/python3")
        library = next(root.glob("usr/lib/python3.*"))
        shutil.copytree(library, self.folder / "usr/lib" / library.name,
                        ignore_dangling_symlinks=True)

    def add_libraries(self, program):
        machine = self.machine
        headers = subprocess.check_output(["readelf", "--dynamic", "--segments", program],
                                          text=True, env={**os.environ, "LC_ALL": "C"})
        for path in re.findall(r"interpreter: /(.*)\]", headers):
            self.copy(machine.sysroot / path, path)
        for name in re.findall(r"Shared library: \[(.*)\]", headers):
            found = [path for root in self.roots
                     for folder in ("lib", "lib/*-linux-gnu", "usr/lib/*-linux-gnu")
                     for path in root.glob(f"{folder}/{name}")]
            self.copy(found[0], f"lib/{name}")

    def copy(self, file, path):
        if not (self.folder / path).exists():
            (self.folder / path).parent.mkdir(exist_ok=True)
            self.add_libraries(shutil.copy(file, self.folder / path))

    def build(self, name, source, *flags, compiler="gcc"):
        program = self.folder / "bin" / name
        subprocess.run([*self.machine.compilers[compiler], f"--sysroot={self.machine.sysroot}",
                        "-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE",
                        "-I", ROOT / "include", ROOT / source, "-o", program, *flags], check=True)
        self.add_libraries(program)

    def pack(self):
        archive = self.folder.with_suffix(".cpio")
        subprocess.run(["sh", "-c", 'find . | cpio --quiet -o -H newc -R 0:0 >"$0"', archive],
                       cwd=self.folder, check=True)
        return archive


class Guest:
    """With a `shift`, its clock advances 2 ** shift ns for each instruction, however loaded the
    host is. Without, it has the host's clock."""

    def __init__(self, tree, cpus=1, shift=0):
        machine = tree.machine
        clock = [] if shift is None else ["-icount", f"shift={shift},sleep=off"]
        self.qemu = subprocess.Popen(
            [*machine.qemu, *clock, "-smp", str(cpus), "-m", "1024", "-nodefaults", "-no-reboot",
             "-display", "none", "-serial", "stdio", "-initrd", tree.pack(),
             "-kernel", next(machine.packages.glob("boot/vmlinuz-*")),
             "-append", f"console={machine.console} {KERNEL_OPTIONS}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.answer(rb"ready\n")

    def answer(self, pattern):
        """Reads up to a line that matches. What comes before it is the kernel's."""
        watchdog = threading.Timer(PATIENCE, self.qemu.kill)
        watchdog.start()
        try:
            console = b""
            for line in self.qemu.stdout:
                if match := re.fullmatch(pattern, line):
                    return match
                console += line
            raise AssertionError(f"the guest has stopped: {console.decode(errors='replace')}")
        finally:
            watchdog.cancel()

    def run(self, line):
        assert "\n" not in line
        self.qemu.stdin.write(f"{line}\n".encode())
        self.qemu.stdin.flush()
        status, *sizes = map(int, self.answer(rb"(\d+) (\d+) (\d+)\n").groups())
        return subprocess.CompletedProcess(line, status, *map(self.qemu.stdout.read, sizes))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.qemu:
            self.qemu.kill()


class GuestUser:
    """Someone at the guest's shell, in a new folder. It stands in for harness.User."""

    def __init__(self, guest, account):
        self.guest, self.account = guest, account
        self.folder = guest.run(f"su {account} -c 'mktemp -d'").stdout.decode().strip()

    def shell(self, script, status=0, text=True):
        result = self.guest.run(
            shlex.join(["su", self.account, "-c", f"cd {self.folder}; {script}"]))
        result.stderr = result.stderr.decode(errors="replace")
        assert status is None or result.returncode == status, result.stderr
        result.stdout = result.stdout.decode(errors="replace") if text else result.stdout
        return result

    def run(self, *command, **options):
        return self.shell(shlex.join(map(str, command)), **options)

    def uncork(self, *arguments, **options):
        return self.run("uncork", *arguments, **options)

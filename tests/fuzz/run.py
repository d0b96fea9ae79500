"""Runs fuzz targets, each for so many seconds of CPU time. Usage: run.py FUZZER SECONDS [TARGET...]

What they learn and find stays beside the fuzzer, in work/, and the next run goes on from there."""
import os
import pathlib
import re
import signal
import subprocess
import sys
import time

import seeds

LONGEST_INPUT = dict(file=16384, pipe=16384, unwind=8192, dwarf=8192, events=256, hotspot=12288)
# Seconds on the clock for one input. On a busy machine, most of them go by waiting for a CPU.
PATIENCE = 300


def cpu_seconds(pid):
    fields = pathlib.Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def add_clean_seconds(ledger, seconds):
    """The file `ledger` has a target's CPU time since its last finding."""
    total = seconds + (float(ledger.read_text()) if ledger.exists() else 0)
    ledger.write_text(f"{total:.0f}\n")
    return total


def fuzz(fuzzer, folder, target, seconds):
    """Returns whether it found nothing. libFuzzer's own limit is on the clock, not the CPU."""
    (folder / "corpus" / target).mkdir(parents=True, exist_ok=True)
    log = folder / f"{target}.log"
    command = [fuzzer, f"--target={target}", f"-max_len={LONGEST_INPUT.get(target, 4096)}",
               "-close_fd_mask=3", "-rss_limit_mb=1024", "-print_final_stats=1",
               f"-timeout={PATIENCE}", f"-report_slow_units={PATIENCE}",
               "-entropic=0", "-reload=0", f"-artifact_prefix={target}-",
               f"corpus/{target}", f"seeds/{target}"]
    # With no more than this, there is no debuginfod server to ask, and no cache to read.
    # libpfm gets a short list of events, since each mistyped name is compared with all of it.
    environment = {"PATH": os.environ["PATH"], "HOME": folder, "TMPDIR": folder,
                   "LIBPFM_FORCE_PMU": "ix86arch",
                   "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=8",
                   "UBSAN_OPTIONS": "print_stacktrace=1"}
    with log.open("w") as output, subprocess.Popen(command, cwd=folder, env=environment,
                                                   stdin=subprocess.DEVNULL, stderr=output) as run:
        used = 0
        while run.poll() is None and (used := cpu_seconds(run.pid)) < seconds:
            time.sleep(1)
        run.send_signal(signal.SIGUSR1)
    text = log.read_text(errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", text)
    finding = re.search(r"Test unit written to (\S+)", text)
    is_clean = runs and not finding and used >= seconds
    ledger = folder / f"{target}.seconds"
    if is_clean:
        outcome = f"nothing found in the last {add_clean_seconds(ledger, used):.0f} s"
    else:
        outcome = f"FAILED: see {log}"
        ledger.unlink(missing_ok=True)
    print(f"{target}: {int(runs[1]) if runs else 0:,} inputs in {used:.0f} s of CPU; {outcome}",
          flush=True)
    return is_clean


def main(fuzzer, seconds, *targets):
    fuzzer = pathlib.Path(fuzzer).resolve()
    folder = fuzzer.parent / "work"
    if not (folder / "seeds").exists():
        folder.mkdir(exist_ok=True)
        seeds.write_all(folder)
    return not all([fuzz(fuzzer, folder, name, int(seconds)) for name in targets or seeds.TARGETS])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

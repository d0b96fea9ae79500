"""The size of the page, and how soon a browser shows it."""
import os
import pathlib
import re
import shutil
import signal
import subprocess
import tempfile
import time
from typing import Iterator

from bench_core import WORKLOADS, folded_samples, python_with_dwarf
from harness import Bench, Figure, Skip, benchmark

SAMPLES = int(os.environ.get("BENCH_PAGE_SAMPLES", 1_000_000))
# Once the page has been painted, tells how long that took, and then how long a selection takes.
STOPWATCH = """<script>
const afterPaint = (action) => requestAnimationFrame(() => setTimeout(action));
new PerformanceObserver(() => afterPaint(() => {
  const usable = performance.now();
  addEventListener('hashchange', () => afterPaint(() =>
    console.log(`timed ${usable} ${performance.now() - usable}`)));
  location.hash = 'view=bottom-up&from=1000';
})).observe({type: 'mark', buffered: true});
</script>"""


def time_page(page: pathlib.Path) -> tuple[float, float]:
    """The seconds from asking for the page until it is drawn, and those for a new selection."""
    if not shutil.which("chromium"):
        raise Skip("chromium is not installed")
    folder = pathlib.Path(tempfile.mkdtemp(dir=page.parent))
    timed, log = folder / "timed.html", folder / "log"
    timed.write_text(page.read_text() + STOPWATCH)
    with log.open("w") as stderr, subprocess.Popen(
            ["chromium", "--headless", "--disable-gpu", "--no-first-run", "--enable-logging=stderr",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1000",
             f"--user-data-dir={folder}", *["--no-sandbox"] * (os.geteuid() == 0), timed.as_uri()],
            stdout=stderr, stderr=stderr, start_new_session=True) as browser:
        try:
            for _ in range(600):
                if times := re.search(r'"timed ([\d.]+) ([\d.]+)"', log.read_text()):
                    return float(times[1]) / 1000, float(times[2]) / 1000
                time.sleep(0.1)
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
    raise RuntimeError(f"the page was never drawn:\n{log.read_text()}")


@benchmark
def small_page(bench: Bench) -> Iterator[Figure]:
    bench.output([bench.uncork, "profile", "--no-open", bench.build("examples/known_split.c")])
    yield Figure("known_split's page", (bench.folder / "profile.html").stat().st_size / 1e6, "MB",
                 at_most=1)


@benchmark
def large_page(bench: Bench) -> Iterator[Figure]:
    """CPython's native stacks are deep and varied, which is the hard case."""
    samples = 0
    while samples < SAMPLES:
        bench.output([bench.uncork, "record", "-A", "-F", 20000, "--", python_with_dwarf(),
                      WORKLOADS / "interpreter.py", 60])
        stacks = folded_samples(bench, "perf.data")
        samples = sum(stacks.values())
    page = bench.folder / "profile.html"
    writing = bench.cost([bench.uncork, "export", "--native", "-o", page])
    yield Figure(f"the page of {samples} samples", page.stat().st_size / 1e6, "MB", at_most=10,
                 detail=f"{len(stacks)} distinct stacks; written in {writing.wall:.1f} s")
    usable, selected = sorted(time_page(page) for _ in range(3))[1]
    yield Figure("until it is drawn in Chromium", usable, "s", at_most=2,
                 detail=f"a new time range, bottom up, then takes {selected:.2f} s")

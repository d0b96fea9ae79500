"""Runs the benchmarks, or the named ones, and fails if a figure misses its target.

Usage: run.py UNCORK [NAME...]
"""
import importlib
import pathlib
import sys
import tempfile

from harness import BENCHMARKS, Bench, Figure, Skip


def show(figure: Figure) -> None:
    limits = {"at least": figure.at_least, "at most": figure.at_most}
    target = ", ".join(f"{words} {limit:g}" for words, limit in limits.items() if limit is not None)
    verdict = "ok" if figure.meets_target() else "MISSED"
    print(f"{verdict:7}{figure.name}: {figure.value:.4g} {figure.unit} ({target or 'no target'})"
          f"{'; ' if figure.detail else ''}{figure.detail}", flush=True)


def main(uncork: str, *names: str) -> int:
    for path in sorted(pathlib.Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(path.stem)
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)}. There are: {' '.join(BENCHMARKS)}")

    missed = 0
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="uncork-bench-") as folder:
            try:
                for figure in BENCHMARKS[name](Bench(pathlib.Path(uncork).resolve(),
                                                     pathlib.Path(folder))):
                    show(figure)
                    missed += not figure.meets_target()
            except Skip as reason:
                print(f"{'skip':7}{name}: {reason}")
            except RuntimeError as cause:
                print(f"{'FAILED':7}{name}: {cause}", flush=True)
                missed += 1
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)

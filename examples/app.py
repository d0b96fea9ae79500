"""Drops the repeated lines of a made-up log, and compresses the rest."""
import random
import zlib


def make_log(count: int) -> list[str]:
    numbers = random.Random(1)
    return [f"GET /item/{numbers.randrange(count)} 200" for _ in range(count)]


def dedupe(lines: list[str]) -> list[str]:
    kept = []
    for line in lines:
        if line not in kept:
            kept.append(line)
    return kept


def pack(lines: list[str]) -> bytes:
    return zlib.compress("\n".join(lines * 8).encode())


def main() -> None:
    print(len(pack(dedupe(make_log(10000)))), "bytes")


main()

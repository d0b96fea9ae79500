"""How often compare is right, with its default budget and a command that computes."""
import json
from typing import Iterator

from harness import Bench, Figure, benchmark


@benchmark
def verdicts(bench: Bench) -> Iterator[Figure]:
    program = bench.build("examples/known_split.c")

    def verdict(rounds: int) -> str:
        result = bench.output([bench.uncork, "compare", "--json", f"{program} 5",
                               f"{program} {rounds}"])
        return str(json.loads(result)["commands"][1]["verdict"])

    flagged = sum(verdict(6) == "slower" for _ in range(5))
    yield Figure("compare: a 20% slowdown is flagged", flagged, "times in 5", at_least=5)
    alarms = sum(verdict(5) != "no clear difference" for _ in range(20))
    yield Figure("compare: false alarms", alarms, "in 20", at_most=1)

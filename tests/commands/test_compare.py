"""compare: its verdicts, its numbers, and what it does when a command fails."""
import json
import os
import signal
import statistics

import pytest

from harness import wait_until
from marking import INCLUDE


@pytest.fixture
def paced(program):
    return program("tests/programs/paced.c", INCLUDE)


def compare(user, *arguments, **options):
    return json.loads(user.uncork("compare", "--json", *arguments, **options).stdout)


def metrics(result, command=1):
    return {metric["name"].removesuffix(":u"): metric
            for metric in result["commands"][command]["metrics"]}


def lines_of(user, name):
    path = user.folder / name
    return path.read_text().split() if path.exists() else []


def test_a_fifth_slower_is_flagged_and_fails_the_limit(user, paced):
    result = compare(user, "--fail-above", "5%", "--budget", 60, f"{paced} 50 0", f"{paced} 62 0",
                     status=1)
    assert (result["ended"], result["above_limit"]) == ("clear", True)
    assert [command["verdict"] for command in result["commands"]] == ["baseline", "slower"]
    assert 0.05 < metrics(result)["time"]["change"]["low"] < 0.25


def test_a_failed_limit_is_told_when_the_result_goes_to_a_file(user, paced):
    done = user.uncork("compare", "--fail-above", "5%", "--budget", 60, "-o", "result.md",
                       f"{paced} 1 0", f"{paced} 60 0", status=1)
    assert "above the limit of 5%; result.md has the figures" in done.stderr


def test_faster_or_within_the_limit_passes(user, paced):
    said = user.uncork("compare", "--fail-above=900%", "--budget", 60, f"{paced} 20 0",
                       f"{paced} 60 0").stdout
    assert "That is within the limit of 900%." in said
    said = user.uncork("compare", "--fail-above=0%", "--budget", 60, f"{paced} 60 0",
                       f"{paced} 5 0").stdout
    assert "Command 2 is faster than command 1" in said


def test_a_command_rarely_differs_from_itself(user):
    said = [user.uncork("compare", "-r", 15, "true", "true").stdout for _ in range(20)]
    assert sum("no clear difference" not in text for text in said) <= 1


def test_counters_and_memory_are_the_commands_own(anyone, paced):
    result = compare(anyone, "-r", 5, f"{paced} 0 0 5000", f"{paced} 0 0 10000")
    old, new = metrics(result, 0), metrics(result, 1)
    assert new["page-faults"]["value"] - old["page-faults"]["value"] == pytest.approx(5000, abs=10)
    assert new["page-faults"]["change"]["clear"]
    assert new["peak memory"]["value"] == pytest.approx(10000 * os.sysconf("SC_PAGESIZE"), rel=0.1)
    for metric in new.values():
        assert len(metric["runs"]) == 5 and metric["low"] <= metric["value"] <= metric["high"]
    assert new["time"]["value"] == pytest.approx(statistics.geometric_mean(new["time"]["runs"]))


def test_each_round_runs_each_command_once_after_the_warm_up(user):
    result = compare(user, "-r", 12, "--warmup", 2, "--pre", "echo p >>log",
                     *(f"echo {name} >>log; echo noise; echo noise >&2" for name in "abc"))
    log = lines_of(user, "log")
    rounds = ["".join(log[start + 1:start + 6:2]) for start in range(0, len(log), 6)]
    assert set(log[::2]) == {"p"} and len(rounds) == 14 and result["runs"] == 12
    assert {"".join(sorted(order)) for order in rounds} == {"abc"} and len(set(rounds)) > 1


def test_the_budget_ends_it_but_not_before_three_runs(user):
    result = compare(user, "--budget", "1ms", "sleep 0.01", "sleep 0.01")
    assert (result["runs"], result["ended"]) == (3, "budget")


def test_a_stalled_run_is_marked(user):
    stalls_once = 'echo x >>log; test "$(wc -l <log)" != 5 || sleep 1'
    result = compare(user, "-r", 12, "--warmup", 0, "true", stalls_once)
    assert 4 in metrics(result)["time"]["outliers"]


@pytest.mark.parametrize("command, cause", [
    ("echo gave up >&2; exit 1", "failed with status 1. Its last words:\ngave up"),
    ("no-such-program", "cannot run no-such-program"),
    ("kill -SEGV $$", "was killed: Segmentation fault"),
    ("echo x >>log; test $(wc -l <log) -lt 3", "failed with status 1"),
])
def test_a_failed_command_is_never_a_timing(user, command, cause):
    done = user.uncork("compare", "--fail-above", "5%", "true", command, status=125)
    assert done.stdout == "" and cause in done.stderr


def test_a_failed_write_is_no_slowdown(user):
    done = user.uncork("compare", "-r", 3, "-o", "/dev/full", "true", "true", status=125)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["true"], "at least two"), (["true", " "], "command 2 is empty"),
    (["--fail-above", "0.05", "true", "true"], "such as 5%"),
    (["--budget", "soon", "true", "true"], "not a time"),
    (["-r", "2", "true", "true"], "at least 3"), (["-e", "nothing", "true", "true"], "nothing"),
])
def test_mistakes(user, arguments, cause):
    assert cause in user.uncork("compare", *arguments, status=2).stderr


def test_an_interruption_keeps_the_whole_rounds(user):
    process = user.start("uncork", "compare", "-j", "-r", 10**6, "echo a >>log", "echo b >>log")
    wait_until(lambda: len(lines_of(user, "log")) > 12)
    os.killpg(process.pid, signal.SIGINT)
    result = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, result["ended"]) == (128 + signal.SIGINT, "interrupted")
    assert {len(metrics(result, i)["time"]["runs"]) for i in (0, 1)} == {result["runs"]}


def test_markdown_keeps_a_command_as_code(user):
    user.uncork("compare", "-r", 3, "-o", "result.md", "true", "echo `true` '<b>' | cat")
    text = (user.folder / "result.md").read_text()
    assert "**Command 2:** `` echo `true` '<b>' | cat ``\n\n|  | typical |" in text
    assert [line.count("|") for line in text.splitlines() if line.startswith("| time")] == [5, 6]


def test_times_need_no_perf_events(user, program):
    done = user.run(program("tests/programs/restrict.c"), "uncork", "compare", "-j", "-r", 3,
                    "true", "true")
    assert "without counters" in done.stderr
    assert set(metrics(json.loads(done.stdout))) == {"time", "CPU time", "peak memory"}


def test_a_region_can_slow_down_while_the_whole_speeds_up(anyone, paced):
    result = compare(anyone, "--region", "work", "--fail-above", "5%", "--budget", 60,
                     "-e", "page-faults", f"{paced} 5 60 100", f"{paced} 25 0 300", status=1)
    new = metrics(result)
    assert result["region"] == "work" and new["whole run"]["change"]["value"] < 0
    assert new["region calls"]["value"] == 2
    assert new["page-faults"]["value"] == pytest.approx(300, abs=10)
    assert all(0.025 <= inside <= whole for inside, whole in
               zip(new["region time"]["runs"], new["whole run"]["runs"]))


def test_a_missing_region_is_no_timing(user, paced):
    done = user.uncork("compare", "--region", "wrok", f"{paced} 0 0", f"{paced} 0 0", status=125)
    assert "no region 'wrok'; it has work" in done.stderr


def test_a_function_as_the_region(anyone, program):
    split = program("examples/known_split.c")
    result = compare(anyone, "--region-fn", "third", "-r", 3, f"{split} 1", f"{split} 3")
    assert [metrics(result, i)["region calls"]["runs"] for i in (0, 1)] == [[1] * 3, [3] * 3]
    assert all(0 < inside < whole for inside, whole in
               zip(metrics(result)["region time"]["runs"], metrics(result)["whole run"]["runs"]))

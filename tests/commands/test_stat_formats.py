"""How stat prints, against perf; and how it sums, on machines that the tests build."""
import csv
import re

import pytest

from counting import count, json_lines, machine, needs_two_cpus


def shape(text):
    """Keeps each number's place and precision, and drops what varies from run to run."""
    text = re.sub(r" \[software\]", " " * 11, text).replace("(null)", "")
    text = re.sub(r'[KMG]/sec( ?)', lambda rate: "/sec" + rate[1] * 2, text)
    text = re.sub(r"(?<![\w.-]) *\d+(\.\d+)?",
                  lambda number: "9".rjust(len(number[0]) if number[0][0] == " " else 0)
                  + "d" * len(number[1] or ""), text)
    return re.sub(r'(?<=:) +9|clock +(?=[",])', lambda found: " ".join(found[0].split()), text)


def assert_same_layout(printed, perf):
    """perf gets a few tries: it loses the last interval of a command that ends very soon."""
    ours = printed("uncork")
    for _ in range(5):
        if (theirs := printed(perf)) == ours:
            break
    assert ours == theirs


@pytest.mark.parametrize("style", ["", "-x,", "-j"])
@pytest.mark.parametrize("options", [
    "", "-a", "-C 0", "-a -A", "-a --per-core", "-a --per-die", "-a --per-socket", "-a --per-node",
    "-I 9000", "-I 9000 -a -A", "-I 9000 -a --per-core", "-I 9000 -a --per-socket",
    "-e r1234"])
def test_the_layout_is_perfs(root, peer, style, options):
    arguments = ["stat", *style.split(), "-e", "cpu-clock", *options.split(), "-o", "out", "true"]

    def printed(tool):
        root.run(tool, *arguments)
        return shape(re.sub(r"# started on .*", "# started", (root.folder / "out").read_text()))
    assert_same_layout(printed, peer("perf-6.12"))


@pytest.mark.parametrize("style", ["-x,", "-j"])
@pytest.mark.parametrize("options", ["-r 2 -e task-clock,faults", "-e duration_time:u",
                                     "-I 9000 --summary -e faults"])
def test_further_fields_stand_where_perf_has_them(user, peer, style, options):
    arguments = ["stat", style, *options.split(), "true"]
    assert_same_layout(lambda tool: shape(user.run(tool, *arguments).stderr), peer("perf-6.12"))


def test_the_table_lists_each_run(user):
    output = user.uncork("stat", "-n", "-r", 4, "--table", "true").stderr
    times = [float(time) for time in re.findall(r"^ +([\d.]+) \([+-][\d.]+\) #+$", output, re.M)]
    mean = re.search(r"([\d.]+) \+- [\d.]+ seconds time elapsed  \( \+- *[\d.]+% \)", output)[1]
    assert "(4 runs)" in output and len(times) == 4
    assert float(mean) == pytest.approx(sum(times) / 4, rel=0.02)


def test_detail_adds_events(user):
    assert [len({re.sub(r"cpu_\w+/|/u?$", "", name) for name in count(user, *detail, "true")})
            for detail in ([], ["-d"], ["-dd"], ["-ddd"])] == [8, 12, 18, 20]


def test_big_numbers(user):
    def duration(*options):
        output = user.uncork("stat", "-e", "duration_time", *options, "sleep", ".01").stderr
        return output.split()[6]
    assert re.fullmatch(r"\d{1,3}(,\d{3}){2,}", duration("-B"))
    assert duration().isdigit() and duration("-B", "--no-big-num").isdigit()


def test_results_go_to_a_file_or_a_descriptor(user):
    for options in ([], [], ["--append"]):
        assert not user.uncork("stat", "-x;", "-e", "faults", "-o", "out", *options, "true").stderr
    text = (user.folder / "out").read_text()
    assert text.count("# started on") == text.count(";faults") == 2
    done = user.uncork("stat", "-x", r"\t", "-e", "faults", "--log-fd", 1, "true")
    assert done.stderr == "" and done.stdout.split("\t")[2].startswith("faults")


def test_names_stay_text_in_every_format(user):
    name = 'a,"b"\\\x1b[2J'
    arguments = ["stat", "-e", f"faults/name='{name}'/", "true", "\x1b[2J"]
    assert "\x1b" not in user.uncork(*arguments).stderr
    assert json_lines(user.uncork("stat", "-j", *arguments[1:]).stderr)[0]["event"] == name
    (row,) = csv.reader(user.uncork("stat", "-x,", *arguments[1:]).stderr.splitlines())
    assert len(row) == 7 and row[2] == name.replace("\x1b", "\\x1b")


def test_rates_and_metric_only(user):
    clock, faults = json_lines(user.uncork("stat", "-j", "-e", "task-clock,faults", "true").stderr)
    prefix = {"/sec": 1, "K/sec": 1e3, "M/sec": 1e6}[faults["metric-unit"]]
    assert float(faults["metric-value"]) * prefix == pytest.approx(
        float(faults["counter-value"]) / float(clock["counter-value"]) * 1000, rel=1e-4)
    arguments = ["--metric-only", "-e", "task-clock,faults:u", "true"]
    assert re.fullmatch(r"CPUs utilized,faults:u /sec,\n[\d.]+,[\d.]+,\n",
                        user.uncork("stat", "-x,", *arguments).stderr)
    assert list(json_lines(user.uncork("stat", "-j", *arguments).stderr)[0]) == [
        "CPUs utilized", "faults:u /sec"]


@pytest.mark.parametrize("events, shares", [
    ({"slots": 9, "topdown-retiring": 2, "topdown-bad-spec": 9, "topdown-fe-bound": 2,
      "topdown-be-bound": 9}, ["50.0", "0.0", "50.0", "0.0"]),
    ({"topdown-slots-retired": 9, "topdown-slots-issued": 9, "topdown-fetch-bubbles": 9,
      "topdown-total-slots": 2, "topdown-recovery-bubbles": 9}, ["0.0", "0.0", "0.0", "100.0"]),
])
def test_topdown_uses_the_pmus_events(user, events, shares):
    """The imitation's events are page faults, 2, and the dummy, 9, of the software PMU."""
    env = machine(user, {"PMU:cpu/type": 1, "PMU:cpu/format/event": "config:0-7",
                         **{f"PMU:cpu/events/{name}": f"event={code}"
                            for name, code in events.items()}})
    assert json_lines(user.uncork("stat", "-j", "--topdown", "true", env=env).stderr) == [dict(zip(
        ["% retiring", "% bad speculation", "% frontend bound", "% backend bound"], shares))]


def test_topdown_without_its_events_says_so(user):
    assert "has none" in user.uncork("stat", "--topdown", "true", env=machine(user, {}),
                                     status=2).stderr


def two_cpus(user, first, second):
    """Each CPU is given as socket, die, core and node."""
    files = {"/sys/devices/system/cpu/online": "0-1"}
    for cpu, (*ids, node) in enumerate([first, second]):
        for name, number in zip(["physical_package_id", "die_id", "core_id"], ids):
            files[f"/sys/devices/system/cpu/cpu{cpu}/topology/{name}"] = number
        path = f"/sys/devices/system/node/node{node}/cpulist"
        files[path] = f"{files[path]},{cpu}" if path in files else cpu
    return machine(user, files)


@needs_two_cpus
@pytest.mark.parametrize("second, kind, expected", [
    ((1, 0, 4, 0), "core", {"S1-D0-C4": 2}),
    ((0, 0, 4, 0), "core", {"S0-D0-C4": 1, "S1-D0-C4": 1}),
    ((1, 2, 4, 0), "die", {"S1-D0": 1, "S1-D2": 1}),
    ((1, 2, 5, 0), "socket", {"S1": 2}),
    ((1, 0, 5, 3), "node", {"N0": 1, "N3": 1}),
])
def test_cpus_are_summed_by_their_place(root, second, kind, expected):
    rows = json_lines(root.uncork("stat", "-j", "-a", f"--per-{kind}", "-e", "cpu-clock", "sleep",
                                  ".05", env=two_cpus(root, (1, 0, 4, 0), second)).stderr)
    assert [(row[kind], row["aggregate-number"]) for row in rows] == list(expected.items())
    for row in rows:
        assert float(row["counter-value"]) >= 50 * row["aggregate-number"]


@needs_two_cpus
def test_percore_sums_a_cores_threads(root):
    env = two_cpus(root, (0, 0, 7, 0), (0, 0, 7, 0))

    def rows(*options):
        output = root.uncork("stat", "-x,", "-a", "-A", "-e", "cpu-clock/percore/,cs", *options,
                             "sleep", ".05", env=env).stderr
        return [line.split(",")[:2] for line in output.splitlines()]
    core, *switches = rows()
    assert core[0] == "S0-D0-C7" and float(core[1]) >= 100
    assert [row[0] for row in switches] == ["CPU0", "CPU1"]
    first, second, *_ = rows("--percore-show-thread")
    assert (first[0], second[0]) == ("CPU0", "CPU1")
    assert first[1] == second[1] and float(first[1]) >= 100

"""The emulated PMU. With -icount QEMU counts every instruction, and takes each for a cycle and a
nanosecond, however loaded the host is. It adds up all CPUs' instructions, so there is one."""
import pytest

from counting import count, json_lines
from hardware import LENGTH, SOURCE, CounterChecks, close_to, regions
from qemu import ARM64, Guest, Tree, chosen_machine
from stacks import Stacks

TWELVE = ",".join(f"instructions/name=copy{i}/u" for i in range(12))


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    tree = Tree(chosen_machine(ARM64), tmp_path_factory.mktemp("guest"))
    tree.add("usr/bin/perf")
    tree.build("instructions", SOURCE)
    tree.build("with_library", SOURCE, "-DWITH_LIBRARY", f"-L{ARM64.build}/lib", "-luncork",
               "-Wl,--allow-shlib-undefined")
    with Guest(tree) as guest:
        yield guest


@pytest.fixture
def loop():
    return "instructions"


@pytest.fixture
def perf():
    return "perf"


class TestCounters(CounterChecks):
    pass


def test_instructions_through_the_library(anyone):
    printed = anyone.run("with_library", "library", LENGTH // 10, "{instructions:u,cycles:u}")
    assert list(map(int, printed.stdout.split())) == close_to([LENGTH // 10] * 2)


@pytest.mark.parametrize("event", ["armv8_pmuv3/inst_retired/u", "armv8_pmuv3/event=8/u", "r8:u"])
def test_instructions_by_the_pmus_own_names(user, loop, event):
    assert list(count(user, "-e", event, loop, "plain", LENGTH).values()) == close_to([LENGTH])


def test_the_kernels_part_is_the_rest(root, loop):
    found = count(root, "-e", "{instructions,instructions/name=user/u,instructions:k}", loop,
                  "plain", 2)
    assert found["user"] + found["instructions:k"] == close_to(found["instructions"])
    assert found["user"] > 0 < found["instructions:k"]


def test_twelve_counters_take_turns_and_are_scaled(user, loop):
    rows = json_lines(user.uncork("stat", "-j", "-e", TWELVE, loop, "plain", 3 * LENGTH).stderr)
    assert [float(row["counter-value"]) for row in rows] == pytest.approx([3 * LENGTH] * 12, 0.01)
    assert [row["pcnt-running"] for row in rows] == pytest.approx([50] * 12, abs=5)


def test_a_group_that_is_too_large_is_refused_unless_it_is_weak(user, loop):
    done = user.uncork("stat", "-e", f"{{{TWELVE}}}", loop, "plain", 2)
    assert "does not fit into its group" in done.stderr and "<not supported>" in done.stderr
    found = count(user, "-e", f"{{{TWELVE}}}:W", loop, "plain", 3 * LENGTH)
    assert list(found.values()) == pytest.approx([3 * LENGTH] * 12, 0.01)


def test_default_events_and_their_metrics(anyone, loop):
    rows = {row["event"].removesuffix(":u"): row
            for row in json_lines(anyone.uncork("stat", "-j", loop, "plain", LENGTH).stderr)}
    assert list(rows) == ["task-clock", "context-switches", "cpu-migrations", "page-faults",
                          "cycles", "instructions", "branches", "branch-misses"]
    for event, unit in ("cycles", "GHz"), ("instructions", "insn per cycle"):
        assert float(rows[event]["counter-value"]) == pytest.approx(LENGTH, 0.03)
        assert rows[event]["metric-unit"] == unit
        assert float(rows[event]["metric-value"]) == pytest.approx(1, 0.03)
    assert rows["branches"]["counter-value"] == "<not supported>"


def test_doctor_names_the_pmu(user):
    assert "PMU armv8_pmuv3" in user.uncork("doctor").stdout


def test_cycles_are_sampled_by_default_at_each_overflow(anyone, loop):
    done = anyone.uncork("record", "-c", LENGTH // 200, loop, "plain", LENGTH)
    assert "samples of cycles" in done.stderr
    assert Stacks(anyone).count("_start;.*;main;loop") == pytest.approx(200, abs=3)


def test_an_overwrite_ring_keeps_the_newest_overflows(anyone, loop):
    """Of cycles: QEMU misses most overflows of its other counters."""
    anyone.run("cp", f"/bin/{loop}", "later")
    anyone.uncork("record", "--overwrite", "-m", 1, "-e", "cycles:u", "-c", LENGTH // 1000,
                  "sh", "-c", f"{loop} plain {LENGTH // 2}; ./later plain {LENGTH // 50}")
    names = anyone.uncork("script", "-G", "-F", "comm").stdout.split()
    older = names.count(loop)
    assert 10 < older < 100 and names[:older] == [loop] * older
    assert names.count("later") == pytest.approx(20, abs=1)


@pytest.fixture(params=[0, 1], ids=["system calls", "user reads"])
def user_access(request, root, user):
    root.run("sysctl", "-w", f"kernel.perf_user_access={request.param}",
             "kernel.perf_event_paranoid=1")
    return request.param


@pytest.mark.parametrize("events", ["instructions:u,instructions:k",
                                    "page-faults,{instructions:u,instructions:k,cycles:u}"])
def test_a_region_enters_the_kernel_only_where_it_must(user, loop, user_access, events):
    found = regions(user, events, loop, "regions", LENGTH // 10)
    assert found["loop"]["instructions"] == close_to(LENGTH // 10), found
    assert (found["empty"]["instructions:k"] == 0) == bool(user_access), found


def test_counters_that_take_turns_are_scaled_in_a_region(user, loop, user_access):
    found = regions(user, TWELVE, loop, "regions", LENGTH)["loop"]
    assert list(found.values()) == pytest.approx([LENGTH] * 12, 0.01)


@pytest.mark.parametrize("user_access", [1], indirect=True)
def test_a_region_outlasts_a_counter_of_32_bits(user, loop, user_access):
    length = 2 ** 32 + LENGTH // 10
    assert regions(user, "instructions:u", loop, "regions", length)["loop"] == {
        "instructions": close_to(length)}


@pytest.mark.parametrize("compiler", ARM64.compilers)
def test_the_header_of_regions_is_strict_here_too(compiler, tmp_path):
    Tree(chosen_machine(ARM64), tmp_path).build(
        "strict", SOURCE, "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow",
        "-Wno-unused-parameter", "-Werror", compiler=compiler)

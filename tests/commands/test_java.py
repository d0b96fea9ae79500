"""A JVM's frames are read from outside. `make test` tries Debian's JDK, and `make test-jdks` all.

These tests ask that what was read is right, and only that a modest part was."""
import collections
import os
import re
import shutil

import pytest

from jdks import PROGRAMS, VERSIONS, build_programs, debian_home, java_for_anyone, line_of
from stacks import Stacks, record, x86_only
from waiting import waits

pytestmark = x86_only

UNKNOWN = "[unknown Java]"
# The compiler works while the program waits, so the same methods are compiled in each run.
STEERING = ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*::interpreted*",
            "-XX:CompileCommand=dontinline,*::apart*"]
ROUND = "main;round;"
HURRY = ROUND + "interpretedHurries;apartDispatches;"
SPINS = [ROUND + "interpreted;apartInlines;outer;inner;spin",
         ROUND + "recurses;" * 301 + "spin",
         ROUND + "throughC;calledBack;spin",
         ROUND + "größe_日本_𠀋;spin",
         ROUND + "Lambda.applyAsLong;lambda$round$0;spin",
         "Worker.run;spin"]
STEPS = ["One.apart;apartLeaf", "Two.apart;interpretedLeaf;apartLeaf", "Three.apart"]
# Each stack of Shapes.java is the start of one of these.
WAYS = [*SPINS, *(HURRY + step for step in STEPS), ROUND + "copies;apartCopies", ROUND + "sleeps",
        ROUND + "Worker.<init>", "main;interpreted;apartInlines;outer;inner;spin",
        *("main;apartDispatches;" + step for step in STEPS),
        *(f"<clinit>;{name}.<init>" for name in ("One", "Two", "Three"))]


@pytest.fixture(scope="module")
def classes(scratch):
    return build_programs(scratch / f"java-classes-{os.getpid()}")


@pytest.fixture
def java(scratch, classes):
    def command(*arguments, version="debian"):
        return [java_for_anyone(scratch, version), *STEERING, "-cp", classes,
                f"-Djava.library.path={classes}", *arguments]
    return command


def own_frames(stack, name):
    """Without their class, but for the name of a nested one."""
    names = re.findall(rf";{name}(?:\.|\$+)([^; ]*)", stack)
    return ";".join(re.sub(r"^Lambda\$\d+", "Lambda", each) for each in names)


def proved_ways(stacks, name):
    ways = collections.Counter()
    for stack, count in stacks.counts.items():
        if "[truncated]" not in stack and UNKNOWN not in stack and own_frames(stack, name):
            ways[own_frames(stack, name)] += count
    return ways


def expect_shapes(user, *options, least=0.8):
    stacks = Stacks(user, *options)
    ways = proved_ways(stacks, "Shapes")
    assert [way for way in ways if not any(f"{each};".startswith(f"{way};") for each in WAYS)] == []
    assert sum(ways.values()) >= least * stacks.count(r"Shapes[^;]*|\[unknown Java\]") > 0
    return stacks, ways


def start_shapes(user, command):
    process = user.start(*command)
    assert process.stdout.readline() == "ready\n"
    return process


def lines_of(user, function):
    text = user.uncork("script", "-F", "ip,sym,srcline").stdout
    found = re.findall(rf" {re.escape(function)}\n +\w+\.java:(\d+)", text)
    return collections.Counter(map(int, found))


@pytest.mark.parametrize("version", VERSIONS)
def test_each_way_of_calling_has_its_exact_stack_behind_a_script(user, java, version):
    said = record(user, "sh", "-c", '"$@"; true', "sh", *java("Shapes", 25, 4, version=version))
    assert said.stdout == "ready\n"
    stacks, ways = expect_shapes(user)
    assert set(SPINS) <= set(ways)
    assert ways[ROUND + "copies;apartCopies"] and ways[HURRY + "Two.apart;interpretedLeaf"]
    assert stacks.count(r"JavaMain;.*;Shapes.throughC[^;]*;Java_Shapes_throughC;calls_back;"
                        r".*;Shapes.calledBack \(Shapes.java\)")
    assert stacks.share(r"\[JIT\][^;]*") < 0.05

    assert set(lines_of(user, "Shapes.outer")) - {0} == {line_of("Shapes.java", "outer's call")}
    for function, comment in ("interpreted", "the interpreted call"), ("spin", "the hot line"):
        (hottest, _), = lines_of(user, f"Shapes.{function}").most_common(1)
        assert hottest == line_of("Shapes.java", comment)


@pytest.mark.parametrize("version", VERSIONS[1:])
@pytest.mark.parametrize("flags", [
    "-Xint", "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation", "-XX:+PreserveFramePointer",
    "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC", "-XX:+UseSerialGC -Xshare:off",
    "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints"])
def test_the_jvms_flags_change_no_stack(user, java, version, flags):
    record(user, *java(*flags.split(), "Shapes", 25, 3, version=version))
    assert set(SPINS) <= set(expect_shapes(user)[1])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_running_jvm_that_allows_no_attaching_is_read_and_notices_nothing(user, java, version):
    process = start_shapes(user, java("-XX:+DisableAttachMechanism", "-XX:-UsePerfData", "Shapes",
                                      10, 10000, version=version))
    record(user, "sleep", "1", options=["-F", "999", "--off-cpu", "-p", process.pid])
    process.terminate()
    assert process.communicate()[0] == ""
    assert not os.path.exists(f"/tmp/perf-{process.pid}.map")
    assert len(set(SPINS) & set(expect_shapes(user)[1])) >= 3
    waits = user.uncork("export", "--format", "folded", "--weight", "time").stdout
    assert re.search(r";JavaMain;.*;Shapes.round \(Shapes.java\);Shapes.sleeps \(Shapes.java\);"
                     r"java.lang.Thread.sleep.*;JVM_Sleep.*\[sleeping\]", waits)


def test_a_jvm_in_a_container_is_read(root, java):
    record(root, "unshare", "--pid", "--mount", "--fork", "--mount-proc", *java("Shapes", 20, 2))
    assert len(set(SPINS) & set(expect_shapes(root)[1])) >= 3


@pytest.mark.parametrize("version", VERSIONS)
def test_invalidated_and_deep_frames_and_the_jvms_own(user, java, version):
    record(user, *java("-Xmx32m", "Rare", 150, version=version))
    stacks = Stacks(user)
    ways = proved_ways(stacks, "Rare")
    assert ways["main;invalidated;apartLoads;spin"] + ways["main;invalidated;apartLoads"] > 10
    assert lines_of(user, "Rare.invalidated").most_common(1)[0][0] == line_of(
        "Rare.java", "the invalidated call")
    assert {way for way in ways if way.endswith("deep;spin")} == {"main;" + "deep;" * 2501 + "spin"}
    for thread in "C2 Compiler", "GC Thread|VM Thread":
        assert any(re.match(rf"({thread})[^;]*;[^;[]*;start_thread;", stack)
                   for stack in stacks.counts)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_class_in_the_memory_of_an_unloaded_one_never_lends_it_its_name(user, java, version):
    said = record(user, *java("-XX:+UseSerialGC", "Churn", 200, 16, version=version))
    ran = {name: (int(start), int(end))
           for name, start, end in map(str.split, said.stdout.splitlines())}
    named = set()
    for sample in user.uncork("script", "--ns", "-F", "time,ip,sym").stdout.split("\n\n"):
        for name in re.findall(r"Churn\$(Made\d+)\.", sample):
            time = int(re.search(r"(\d+\.\d+):", sample)[1].replace(".", ""))
            assert ran[name][0] <= time <= ran[name][1], sample
            named.add(name)
    assert len(named) >= 2


@pytest.mark.parametrize("version", ["21", "25"])
def test_virtual_threads_and_foreign_functions(user, java, version):
    program, *flags = java(version=version)
    user.run(program.with_name("javac"), "--enable-preview", "--release", version, "-d", ".",
             shutil.copy(PROGRAMS / "Newer.java", user.folder))
    record(user, program, *flags, "-cp", ".", "--enable-preview", "Newer", 1500)
    stacks = Stacks(user)
    spin = r"Newer.spin \(Newer.java\)"
    carried = (r"start_thread;.*;jdk.internal.vm.Continuation.run [^;]*;"
               r"(\[frames in the Java heap\][^;]*|.*;Newer\$Virtual.run [^;]*);"
               r"(Newer(\$Virtual.run|.apartYields) [^;]*;)+")
    called_back = r"JavaMain;.*;Newer.sorts [^;]*;.*;upcall_stub[^;]*;.*;Newer.compares [^;]*;"
    counts = stacks.count(carried + spin), stacks.count(called_back + spin)
    assert min(counts) > 10 and sum(counts) > 0.9 * stacks.count(spin), stacks.text


@pytest.mark.parametrize("options", [["--call-graph", "fp"], ["--no-call-graph"]])
def test_compiled_methods_have_names_without_unwinding(user, java, options):
    record(user, *java("-XX:+PreserveFramePointer", "Shapes", 20, 2), options=options)
    assert Stacks(user).count(r"Shapes.spin \(Shapes.java\)") > 10


def test_a_perf_map_that_the_user_asks_for_names_the_machine_code(user, java):
    record(user, *java("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "Shapes", 20, 2))
    os.remove("/tmp/perf-%s.map" % user.uncork("script", "-F", "pid").stdout.split()[0])
    expect_shapes(user)
    assert Stacks(user, "--native").count(r"Interpreter;.*;long Shapes.spin\(long\)")


def test_an_old_version_gets_native_frames_and_the_flags_to_use(user, java):
    said = record(user, *java("-version", version="8")).stderr
    assert re.search("only native stacks: it is none of the versions.*PreserveFramePointer", said)


@pytest.mark.parametrize("old, new, reason", [
    (b" JRE (1", b" JRE (9", "it is none of the versions that this uncork knows"),
    (b"gHotSpotVMStructs\0", b"gHotSpotVMStructS\0", "it does not export")],
    ids=["later", "without_tables"])
def test_an_unknown_jvm_is_not_guessed_at(user, old, new, reason):
    image = (debian_home() / "lib/server/libjvm.so").read_bytes()
    (user.folder / "libjvm.so").write_bytes(image.replace(old, new))
    said = record(user, "env", "LD_PRELOAD=./libjvm.so", shutil.which("sleep"), "0.1",
                  status=None).stderr
    assert reason in said and "-XX:+PreserveFramePointer" in said


@pytest.mark.parametrize("version", VERSIONS)
def test_contended_locks_are_not_taken_for_idle_pools(user, java, version):
    user.uncork("record", "--off-cpu", *java("Locks", version=version))
    rows = {(row.function, row.cause): row.is_idle for row in waits(user)}
    assert set(list(rows)[:2]) == {("Locks.takesMonitor", "lock"), ("Locks.takesLock", "lock")}
    assert not rows["Locks.naps", "timer"]

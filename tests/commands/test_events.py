"""The event grammar, against perf and against machines that the tests build."""
import platform
import re

import pytest

from counting import attrs, count, json_lines, machine, needs_two_cpus

GENERIC = """
cycles cpu-cycles instructions cache-references cache-misses branches branch-instructions
branch-misses bus-cycles stalled-cycles-frontend idle-cycles-frontend stalled-cycles-backend
idle-cycles-backend ref-cycles cpu-clock task-clock page-faults faults context-switches cs
cpu-migrations migrations minor-faults major-faults alignment-faults emulation-faults dummy
cgroup-switches
L1-dcache-loads L1-dcache-load-misses L1-dcache-stores L1-dcache-store-misses L1-dcache-prefetches
L1-dcache-prefetch-misses L1-icache-loads L1-icache-load-misses L1-icache-prefetches LLC-loads
LLC-load-misses LLC-stores LLC-store-misses LLC-prefetches dTLB-loads dTLB-load-misses dTLB-stores
dTLB-prefetch-miss iTLB-loads iTLB-load-misses branch-loads branch-load-misses node-loads
node-store-misses L1-dcache L1-icache-misses l1d-write-refs L2-read-miss d-tlb-speculative-read
Instruction-TLB-access bpu-misses l1-d-miss-store
r1a8 r0 rffffffffffffffff r003C:u
cycles:u cycles:k cycles:h cycles:uk cycles:ukh cycles:p cycles:pp cycles:ppp cycles:kp cycles:G
cycles:H cycles:GH cycles:uG cycles:kH cycles:I cycles:D cycles:e cycles:P cycles:S cs:uIDe cs:
{cs,faults} {cs,faults}:u {cs:k,faults}:u {cs:u,faults:k}:h {cs,faults}:D {cs,faults}:S
{cs,faults}:W name{cs:p,faults:G}:k {cs,faults}:G {cs,faults}:p cs,{faults,task-clock},dummy
{cs,faults},{cpu-clock,minor-faults}:k
mem:0x1000 mem:4096 mem:0x1000:w mem:0x1000:rw mem:0x1000:x mem:0x1000/1 mem:0x1000/2:w:u
mem:0x1000/8:rw/name=x/ mem:0x1000:u
software/config=2/ software/config=0x3,config1=5,config2=6/ software/config=2/u software/r2/
software/config=2,name=other/k cs/period=100/ cs/name=foo/u cs/percore/ cs// cycles/name=c/
""".split()
TRACEPOINTS = ["sched:sched_switch", "sched:sched_switch:u", "sched:sched_wakeup*",
               "syscalls:sys_enter_getpp?d", "sched:sched_switch:k",
               "{sched:sched_switch,sched:sched_waking}:k"]


def first_attempts(user, tool, *arguments):
    shown = attrs(user.run(tool, "stat", "-vv", *arguments, "true").stderr)
    return [{key: value for key, value in attr.items() if key != "size"} for attr in shown]


@pytest.mark.parametrize("event", GENERIC)
def test_attrs_equal_perfs(root, peer, event):
    expected = first_attempts(root, peer("perf-6.12"), "-e", event)
    actual = first_attempts(root, "uncork", "-e", event)
    # After a refusal each tool tries fallbacks of its own.
    compared = len(expected) if all(attr["opened"] for attr in expected) else 1
    assert expected and actual[:compared] == expected[:compared]


def test_tracepoint_attrs_equal_perfs(tracing_root, peer):
    events = ["-e", ",".join(TRACEPOINTS)]
    expected = first_attempts(tracing_root, peer("perf-6.12"), *events)
    assert len(expected) >= 8
    assert first_attempts(tracing_root, "uncork", *events) == expected


@pytest.mark.parametrize("options", ["-a", "-i", "-D 1", "-C 0", "--all-user", "--all-kernel"])
def test_options_change_attrs_as_in_perf(root, peer, options):
    arguments = [*options.split(), "-e", "{cs,faults}"]
    expected = first_attempts(root, peer("perf-6.12"), *arguments)

    def unordered(found):
        return sorted(sorted(attr.items()) for attr in found)
    assert expected and unordered(first_attempts(root, "uncork", *arguments)) == unordered(expected)


@pytest.mark.parametrize("text, place, message", [
    ("faults,cylces", "cylces", "did you mean 'cycles'?"),
    ("L1-dcache-lods", "L1", "did you mean 'L1-dcache-loads'?"),
    ("L1-icache-stores", "L1", "no event"),
    ("sofware/config=1/", "sof", "did you mean 'software'?"),
    ("cs/perod=1/", "perod", "did you mean 'period'?"),
    ("cs/period=x/", "period", "needs a number"),
    ("cs/period/", "period", "needs a value"),
    ("cs/stack-size=70000/", "stack", "at most 65528"),
    ("cs/call-graph=deep/", "call", "one of fp, dwarf"),
    ("cs/name='open", None, "closing '"),
    ("cs/period=1", None, "closing '/'"),
    ("cs:uz", "z", "unknown modifier"),
    ("cs:kuk", "k$", "twice"),
    ("cs:pppp", "p$", "highest precision"),
    ("{cs,faults", None, "closing '}'"),
    ("{cs,{faults}}", "{f", "expected an event"),
    ("cs}", "}", "expected ','"),
    ("cs,,faults", ",f", "expected an event"),
    ("", None, "expected an event"),
    ("mem:here", "here", "expected an address"),
    ("mem:0x10/0", "0$", "expected a length"),
    ("mem:0x10:wx", "x$", "on data"),
    ("r12345678901234567", "r", "no event"),
])
def test_a_mistake_gets_a_caret_and_the_command_never_runs(user, text, place, message):
    first, shown, caret = user.uncork("stat", "-e", text, "touch", "ran",
                                      status=2).stderr.splitlines()
    assert message in first
    assert shown == "    " + text
    assert caret == " " * (4 + (re.search(place, text).start() if place else len(text))) + "^"
    assert not (user.folder / "ran").exists()


def test_a_mistyped_tracepoint_gets_the_nearest(tracing_root):
    done = tracing_root.uncork("stat", "-e", "sched:sched_swich", "true", status=2)
    assert "did you mean 'sched:sched_switch'?" in done.stderr


def test_too_many_events_are_refused(user):
    assert "more than 16384" in user.uncork("stat", "-e", "cs," * 20000 + "cs", "true",
                                            status=2).stderr


CORE_FORMAT = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15",
               "format/edge": "config:18", "format/ldlat": "config1:0-15",
               "format/far": "config3:0-3", "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
               "events/by-port": "event=0x10,umask=?"}


def pmu(name, files):
    return {f"PMU:{name}/{path}": text for path, text in files.items()}


def encodings(user, env, event, *options):
    """Type, config and config1 of each event, as first tried."""
    shown = attrs(user.uncork("stat", "-vv", *options, "-e", event, "true", env=env).stderr)
    return list(dict.fromkeys(
        (int(attr["type"]), int(attr["config"], 16), int(attr.get("{ bp_addr, config1 }", "0"), 16))
        for attr in shown))


@pytest.mark.parametrize("event, expected", [
    ("cpu/event=0x3c,umask=2,edge/", (4000, 0x4023c, 0)),
    ("cpu/event=0xabc/", (4000, 0xa000000bc, 0)),
    ("cpu/mem-loads/", (4000, 0x1cd, 3)),
    ("cpu/ldlat=30,mem-loads/", (4000, 0x1cd, 30)),
    ("cpu/event=mem-loads/", (4000, 0x1cd, 3)),
    ("MEM-LOADS", (4000, 0x1cd, 3)),
    ("mem-loads/ldlat=7/u", (4000, 0x1cd, 7)),
    ("cpu/by-port,umask=4/", (4000, 0x410, 0)),
    ("cpu/r0x1a8/", (4000, 0x1a8, 0)),
    ("cpu/instructions/", (0, 1, 0)),
])
def test_terms_and_aliases_come_from_sysfs(user, event, expected):
    env = machine(user, pmu("cpu", {"type": 4000, **CORE_FORMAT}))
    assert encodings(user, env, event) == [expected]


@pytest.mark.parametrize("event, message", [
    ("cpu/umask=256/", "at most 255"), ("cpu/by-port/", "needs a value for 'umask'"),
    ("cpu/mem-lods/", "did you mean 'mem-loads'"), ("cpu/far=1/", "config3"),
])
def test_wrong_terms_are_refused(user, event, message):
    env = machine(user, pmu("cpu", {"type": 4000, **CORE_FORMAT}))
    assert message in user.uncork("stat", "-e", event, "true", env=env, status=2).stderr


def hybrid(user, core_type, atom_type, files=CORE_FORMAT):
    return machine(user, {**pmu("cpu_core", {"type": core_type, "cpus": "0", **files}),
                          **pmu("cpu_atom", {"type": atom_type, "cpus": "1", **files}),
                          "/sys/devices/system/cpu/online": "0-1"})


def test_a_hybrid_machine_counts_on_each_kind_of_core(user):
    env = hybrid(user, 4000, 4001)
    assert encodings(user, env, "instructions") == [(0, 4001 << 32 | 1, 0), (0, 4000 << 32 | 1, 0)]
    assert encodings(user, env, "cpu_core/LLC-loads/") == [(3, 4000 << 32 | 2, 0)]
    assert encodings(user, env, "r1a8") == [(4001, 0x1a8, 0), (4000, 0x1a8, 0)]
    assert list(count(user, "-e", "mem-loads:u,cs", "true", env=env)) == [
        "cpu_atom/mem-loads/u", "cpu_core/mem-loads/u", "cs"]


# The kernel's software PMU, whose type is 1, plays the part of the imitation's.
SOFTWARE = {"format/event": "config:0-63", "events/clock": "event=0", "events/misses": "event=2"}


@needs_two_cpus
def test_a_hybrid_group_becomes_a_group_on_each_kinds_cpus(root):
    done = root.uncork("stat", "-vv", "-a", "-j", "-e", "{clock,cs,misses}", "true",
                       env=hybrid(root, 1, 1, SOFTWARE))
    assert [(attr["config"], attr["cpu"], attr["member"]) for attr in attrs(done.stderr)] == [
        ("0", 1, False), ("0x3", 1, True), ("0x2", 1, True), ("0", 0, False), ("0x2", 0, True)]
    assert [row["event"] for row in json_lines(done.stderr)] == [
        "cpu_atom/clock/", "cs", "cpu_atom/misses/", "cpu_core/clock/", "cpu_core/misses/"]


def uncore(user):
    files = {"type": 1, "cpumask": "0", **SOFTWARE, "events/clock.scale": "1e-9",
             "events/clock.unit": "Joules"}
    return machine(user, {**pmu("uncore_imc_0", files), **pmu("uncore_imc_1", files),
                          **pmu("uncore_imc_free_running_0", files)})


def test_an_uncore_family_is_opened_on_its_cpus_scaled_and_summed(root):
    env = uncore(root)
    done = root.uncork("stat", "-vv", "-j", "-e", "imc/clock/,duration_time", "sleep", ".1",
                       env=env)
    assert re.findall(r"open: pid (\S+) +cpu (\S+)", done.stderr) == [("-1", "0")] * 2
    energy, duration = json_lines(done.stderr)
    assert (energy["event"], energy["unit"]) == ("imc/clock/", "Joules")
    assert float(energy["counter-value"]) == pytest.approx(energy["event-runtime"] / 1e9, rel=0.1)
    assert energy["event-runtime"] > 1.9 * float(duration["counter-value"])
    assert list(count(root, "--no-merge", "-e", "uncore_imc_?/clock/", "true", env=env)) == [
        "uncore_imc_?/clock/ [uncore_imc_0]", "uncore_imc_?/clock/ [uncore_imc_1]"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs libpfm4's x86 tables")
@pytest.mark.parametrize("event, config", [
    ("br_inst_retired.near_call", 0x2c4), ("BR_INST_RETIRED:NEAR_CALL:u", 0x2c4),
    ("skl::BR_INST_RETIRED:NEAR_CALL:c=2", 0x20002c4),
])
def test_vendor_names_come_from_libpfm4(user, event, config):
    assert encodings(user, {"LIBPFM_FORCE_PMU": "skl"}, event) == [(4, config, 0)]


def test_the_descriptor_limit_is_raised_but_not_for_the_command(user):
    done = user.shell("ulimit -Sn 20; uncork stat -j -e " + ",".join(["faults"] * 100)
                      + " -- sh -c 'ulimit -Sn'")
    assert done.stdout == "20\n"
    assert len(json_lines(done.stderr)) == 100


def test_a_failed_open_gets_its_cause_and_remedy(user):
    def failure(script):
        return user.shell(script + " true", status=125).stderr
    assert "ulimit -Hn" in failure("ulimit -n 20; uncork stat -e " + ",".join(["faults"] * 30))
    assert "multiple of the length" in failure("uncork stat -e mem:0x1001/4:w")
    assert "no slot left" in failure("uncork stat -e " + ",".join(["mem:0x1000:w"] * 17))
    assert "CPU 60000 is not online" in failure("uncork stat -C 60000")
    assert "no process 2147483647" in failure("uncork stat -p 2147483647")


def test_an_unsupported_event_is_explained_but_not_among_machine_readable_lines(user):
    arguments = ["-e", "software/config=999/", "true"]
    assert "is not supported: this machine cannot" in user.uncork("stat", *arguments).stderr
    assert user.uncork("stat", "-x,", *arguments).stderr == (
        "<not supported>,,software/config=999/,0,100.00,,\n")


def test_missing_privileges_get_the_command_that_grants_them(root, user):
    with open("/proc/sys/kernel/perf_event_paranoid") as level:
        if int(level.read()) != 2:
            pytest.skip("needs kernel.perf_event_paranoid at 2")

    def failure(*arguments):
        return user.uncork("stat", *arguments, "true", status=125).stderr
    assert "perf_event_paranoid=1" in failure("-e", "faults:k")
    assert "perf_event_paranoid=0" in failure("-a")
    assert "another user" in failure("-p", root.start("sleep", "60").pid)
    assert "mount" in user.uncork("stat", "-e", "sched:sched_switch", "true", status=125,
                                  env=machine(user, {}, real_proc=False)).stderr

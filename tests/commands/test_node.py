"""Node's own frames are read from outside, in each version and wherever it runs.

On a crowded machine more reads are late. So these tests ask that what was read is right, and only
that a modest part was."""
import collections
import os
import pathlib
import re
import shutil

import pytest

from nodes import PROGRAMS, VERSIONS, copy_program, installed, node_for_anyone
from stacks import Stacks, record

UNKNOWN = r"\[unknown JavaScript\]"
REPEAT = "main;repeat;"
# The whole of the frames in shapes.js that lead to spin(), in each way.
WAYS = {REPEAT + "inlines;small;spin",
        REPEAT + "constructs;Table;spin",
        REPEAT + "gets;get total;spin",
        REPEAT + "handlers.inferred;spin",
        REPEAT + "sorts;(anonymous);spin",
        REPEAT + "consumes;produces;spin",
        REPEAT + "größe_日本_𠀋;spin",
        REPEAT + "recurses;" * 101 + "spin",
        REPEAT + "crowded;spin",
        "awaits;repeat;spin",
        "inWorker;repeat;spin"}
SHAPES = (PROGRAMS / "shapes.js").read_text().split("\n")
CALLS = {found[1]: number for number, line in enumerate(SHAPES, 1)
         if (found := re.search("// (.*) calls$", line))}
HOT_LINE = next(number for number, line in enumerate(SHAPES, 1) if line.endswith("the hot line"))
TIERS = {"interpreted": ["--jitless"],
         "baseline": ["--always-sparkplug", "--max-optimized-bytecode-size=0", "--no-maglev"],
         "maglev": ["--no-concurrent-recompilation", "--no-concurrent-osr", "--no-turbofan"],
         "optimised": ["--no-concurrent-recompilation", "--no-concurrent-osr"]}
# No thread is read at its sample while the scheduler's events are recorded.
LATE = ["-e", "cpu-clock/freq=2500/,context-switches"]


@pytest.fixture
def node(scratch):
    return lambda version="24": node_for_anyone(scratch, version)


def stacks_with_lines(user):
    """Those that end in spin() and lack no frame, as the functions and lines of shapes.js."""
    text = user.uncork("script", "-F", "ip,sym,dso,srcline").stdout
    for sample in text.split("\n\n"):
        frames = re.findall(r"\w+ (.*) \(\S*(?:shapes|made).js\)\n +\S+:(\d+)", sample)
        if frames and frames[0][0] == "spin" and not re.search(f"{UNKNOWN}|truncated", sample):
            yield [(name, int(line)) for name, line in reversed(frames)]


def expect_shapes(user, least_ways=len(WAYS)):
    stacks = list(stacks_with_lines(user))
    ways = {";".join(name for name, _ in stack) for stack in stacks}
    assert ways - WAYS == set()
    assert len(ways) >= least_ways
    return stacks


def expect_app(user, *options):
    stacks = Stacks(user, *options)
    counting = stacks.count(r"work \(app.js\);count \(app.js\)")
    assert counting > 20 and counting > stacks.count(UNKNOWN), stacks.text
    packing = stacks.count(r"pack \(app.js\);syncBufferWrapper [^;]*;(.*;)?deflate")
    assert packing + stacks.count(f"{UNKNOWN};(.*;)?deflate") >= stacks.count(
        r"work \(app.js\);(.*;)?deflate") > 0
    return stacks


@pytest.mark.parametrize("version, tier", [
    *((version, "optimised") for version in VERSIONS), ("24", "maglev"),
    *((version, tier) for version in ("20", "26") for tier in ("interpreted", "baseline"))])
def test_each_way_of_calling_has_its_exact_stack(user, node, version, tier):
    record(user, node(version), *TIERS[tier], copy_program(user, "shapes.js"), 20)
    stacks = expect_shapes(user, least_ways=8)
    wrong = {(name, line) for stack in stacks for name, line in stack[:-1]
             if line not in (CALLS.get(name, line), 0)}
    # A caller whose code could not be read has no line, and never another one.
    lineless = sum(any(name in CALLS and not line for name, line in stack[:-1]) for stack in stacks)
    assert lineless <= 2 + len(stacks) / 100
    # Maglev gives a call in a loop that it has peeled the line of the loop.
    if tier in ("maglev", "optimised") and version >= "24":
        wrong -= {(name, CALLS[name] - 1) for name in ("repeat", "inlines")}
    assert not wrong
    lines = collections.Counter(stack[-1][1] for stack in stacks)
    del lines[0]
    assert lines[HOT_LINE] > 0.5 * lines.total() or version == "24"  # see its limit in the manual
    assert set(lines) <= set(range(HOT_LINE - 2, HOT_LINE + 3))


@pytest.mark.parametrize("version", ["20", "26"])
def test_a_late_read_is_right_too(root, node, version):
    record(root, node(version), copy_program(root, "shapes.js"), 40, options=LATE)
    expect_shapes(root, least_ways=5)


@pytest.mark.parametrize("version, options", [("20", ["-F", 2500]), ("24", ["-F", 2500]),
                                              ("22", LATE)])
def test_no_name_comes_from_a_stale_address(root, node, version, options):
    record(root, node(version), "--expose-gc", "--compact-on-every-full-gc",
           copy_program(root, "churn.js"), 500, options=options)
    stacks = Stacks(root, *(["--event", "cpu-clock"] if options == LATE else []))
    assert stacks.count(r"callsLeft_ [^;]*;right [^;]*|callsRight [^;]*;left [^;]*") == 0
    for pair in r"callsLeft_ [^;]*;left [^;]*", r"callsRight [^;]*;right [^;]*":
        assert stacks.count(pair) > 5 or options == LATE
    # By a late read, the collector may have moved every function.
    assert stacks.count(r"(left|right) \(churn.js\)" + f"|{UNKNOWN}" * (options == LATE)) > 10


def test_behind_a_script_it_runs_as_it_does_alone(user, node):
    copy_program(user, "app.js")
    script = f"sleep 0.05; env {node()} app.js 600; true"
    pid = user.uncork("record", "sh", "-c", script).stdout.strip()
    stacks = expect_app(user)
    assert stacks.count(r"match \(app.js\);(.*;)?\[regular expression\]") > 0
    assert stacks.share(r"\[truncated\]") < 0.1
    assert "Builtins_InterpreterEntryTrampoline" not in stacks.text
    assert "Builtins_InterpreterEntryTrampoline" in Stacks(user, "--native").text
    assert sorted(os.listdir(user.folder)) == ["app.js", "perf.data"]
    assert not os.path.exists(f"/tmp/perf-{pid}.map")


@pytest.mark.parametrize("options", [[], ["--no-runtime-setup"]])
def test_it_gets_no_flags(user, node, options):
    shown = "[fs.readFileSync('/proc/self/cmdline', 'utf8'), process.env.NODE_OPTIONS].join()"
    program = node().with_name("bin") / "node"
    said = record(user, program, "-p", shown, options=options, env={"OPENSSL_CONF": ""})
    assert said.stdout == f"{program}\0-p\0{shown}\0,\n"


@pytest.mark.parametrize("version", ["20", "22"])
def test_a_running_process(anyone, node, version):
    """These two map their builtins a second time, below the library that has them."""
    target = anyone.start(node(version), copy_program(anyone, "app.js"), 100000)
    target.stdout.readline()
    said = anyone.uncork("record", "-p", target.pid, "sleep", 1).stderr
    assert "--perf-basic-prof" not in said
    expect_app(anyone)


def test_in_a_container(root, node):
    copy_program(root, "app.js")
    root.uncork("record", "unshare", "--pid", "--fork", "--mount", "sh", "-c",
                f"mkdir in; mount -t tmpfs in in; mv app.js in; {node()} in/app.js 600")
    expect_app(root)


def test_waits(anyone, node):
    record(anyone, node(), copy_program(anyone, "app.js"), 30, 40, options=["--off-cpu"])
    folded = anyone.uncork("export", "--format", "folded").stdout
    assert re.search(r";work \(app.js\);nap \(app.js\);.*\[sleeping\]", folded), folded


@pytest.mark.parametrize("option", ["--call-graph=fp", "--overwrite"])
def test_stacks_by_frame_pointers(user, node, option):
    record(user, node(), copy_program(user, "app.js"), 300, options=["-F", 2500, option])
    assert Stacks(user).count(r"work \(app.js\);count \(app.js\)") > 20


def test_a_stack_beyond_the_kernels_copy(user, node):
    (user.folder / "deep.js").write_text("""
        function down(n) { return n ? down(n - 1) + 1 : spin(); }
        function spin() { while (process.cpuUsage().user < 4e5); }
        (function top() { down(1500); })()""")
    record(user, node(), "deep.js", options=["-F", 999])
    assert Stacks(user).count(r"top \(deep.js\);(down \(deep.js\);){1501}spin \(deep.js\)") > 10


def test_an_addon_without_frame_pointers(user, node, program):
    addon = program("tests/programs/node/addon.c", "-shared", "-fPIC", "-fomit-frame-pointer",
                    f"-I{installed('24')}/include/node")
    shutil.copy(addon, user.folder / "addon.node")
    (user.folder / "a.js").write_text("""
        const calls = require('./addon.node');
        function inner() { calls(); }
        function outer() { calls(inner); }
        while (process.cpuUsage().user < 3e5) outer();""")
    record(user, node(), "a.js")
    stacks = Stacks(user)
    call = "(v8[^;]*;|[^;]*Callback[^;]*;)*addon_calls;"
    direct = stacks.count(rf"outer \(a.js\);{call}addon_work")
    nested = stacks.count(rf"outer \(a.js\);{call}napi_call_function;.*;inner \(a.js\);{call}"
                          "addon_work")
    assert min(direct, nested) > 20, stacks.text
    assert direct + nested + stacks.count(f"{UNKNOWN};.*addon_work") >= stacks.count("addon_work")


def test_a_module_has_its_path_and_lines(user, node):
    """Its URL escapes the name, and its lines end as on Windows."""
    (user.folder / "ä b%.mjs").write_bytes(b"// one\r\n\r\nlet sum = 0;\r\n(function spins() {\r\n"
                                           b"for (let i = 0; i < 5e7; i++) sum += i % 7;\r\n})();")
    record(user, node(), "ä b%.mjs")
    text = user.uncork("script", "-F", "ip,sym,dso,srcline").stdout
    assert f"spins ({user.folder}/ä b%.mjs)\n  ä b%.mjs:5\n" in text


def test_an_unknown_version_is_told_its_flags_and_they_work(user, node):
    flags = "--perf-basic-prof --interpreted-frames-native-stack"
    said = record(user, node("18"), *flags.split(), copy_program(user, "app.js"), 200)
    pathlib.Path(f"/tmp/perf-{said.stdout.strip()}.map").unlink()
    assert re.search(f"native stacks: it has V8 10.2, .*start it with {flags}", said.stderr)
    assert Stacks(user).count("[^;]*count [^;]*app.js[^;]*") > 20


def test_a_map_that_the_user_asked_for_stays_and_names_webassembly(user, node):
    """Its one function counts its argument down."""
    module = ("0061736d0100000001050160017f0003020100070801047370696e00000a10010e000340"
              "200041016b22000d000b0b")
    (user.folder / "a.js").write_text(f"""
        const bytes = Buffer.from('{module}', 'hex');
        const {{spin}} = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
        (function callsIt() {{ console.log(process.pid); spin(3e8); }})()""")
    said = record(user, node(), "--perf-basic-prof", "a.js")
    pathlib.Path(f"/tmp/perf-{said.stdout.strip()}.map").unlink()
    assert Stacks(user).count(r"callsIt \(a.js\);(.*;)?[^;]*(spin|wasm-function)[^;]*") > 20

"""Different functions are never one row, and one function is never two.

Each function of these programs touches so many fresh pages, and every page fault is a sample."""
import gzip
import json
import re

import pytest

from handmade import Recording
from stacks import build
from views import folded, report_rows

TOUCH = """
#define KEPT __attribute__((noinline))
#define INLINED __attribute__((always_inline)) inline
#define TOUCH(count) \\
    do { \\
        static volatile char pages[(count + 1) * 4096]; \\
        for (int i = 1; i <= count; i++) \\
            pages[i * 4096] = 1; \\
    } while (0)
"""
OVERLOADS = """
KEPT void parse(int) { TOUCH(11); }
KEPT void parse(double) { TOUCH(13); }
KEPT void alone(int) { TOUCH(17); }
int main() { parse(1); parse(1.0); alone(1); }
"""
RUST = """
macro_rules! touch { ($count:expr) => {{
    let mut pages: Vec<u8> = Vec::with_capacity(1 << 20);
    let mut i = 1;
    while i <= $count { unsafe { pages.as_mut_ptr().add(i * 4096).write_volatile(1) }; i += 1 }
}}}
#[inline(never)] fn call(f: &dyn Fn()) { f(); std::mem::forget(f) }
#[inline(never)] fn work<T>() { touch!(16 + std::mem::size_of::<T>()) }
fn main() { call(&|| touch!(11)); call(&|| touch!(13)); work::<u8>(); work::<u64>() }
"""


def write(user, **files):
    """The last underscore of each name stands for a dot, and the others for slashes."""
    for name, text in files.items():
        path = user.folder / ".".join(name.replace("_", "/").rsplit("/", 1))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text if path.suffix == ".rs" else TOUCH + text)


def record(user, *command, to="perf.data", options=()):
    user.uncork("record", "-q", "-e", "page-faults:u", "-c", 1, "--call-graph", "dwarf,1024",
                "-o", to, *options, "--", *command)


def leaves(user, pattern, *options):
    """The samples of each innermost function that matches."""
    found = {}
    for stack, count in folded(user, *options).items():
        leaf = stack.rpartition(";")[2]
        if re.match(pattern, leaf):
            found[leaf] = found.get(leaf, 0) + count
    return found


def rows(user, pattern, *options):
    return {name: row.samples for name, row in report_rows(user, *options).items()
            if re.match(pattern, name) and row.samples}


def diff(user, pattern, old="old.data", new="new.data"):
    """The old and the new count of each function that matches."""
    lines = user.uncork("diff", "-q", "--by", "time", old, new).stdout.splitlines()
    return {line[52:]: tuple(round(float(number)) for number in line.split()[:2])
            for line in lines if re.match(pattern, line[52:])}


def helper_in(entry, count, before=""):
    return f"""{before}
        static KEPT void helper(void) {{ TOUCH({count}); }}
        void {entry}(void) {{ helper(); }}"""


BOTH = "void first(void), second(void); int main(void) { first(); second(); }"


@pytest.mark.parametrize("flags, options", [("-g", []), ("", []), ("-g", ["--no-embed"])])
def test_overloads_show_their_parameters_and_other_names_stay_short(user, flags, options):
    write(user, a_cc=OVERLOADS)
    build(user, f"g++ -O1 {flags} a.cc -o a")
    record(user, "./a", options=options)
    expected = {"parse(int)": 11, "parse(double)": 13, "alone": 17}
    assert leaves(user, "parse|alone") == rows(user, "parse|alone") == expected


def test_every_view_tells_overloads_apart_but_script(user):
    write(user, a_cc=OVERLOADS)
    build(user, "g++ -O1 -g a.cc -o a")
    record(user, "./a")
    for name in "a.svg", "a.speedscope.json", "a.pprof":
        user.uncork("export", "-o", name)
    texts = [gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
             for data in (path.read_bytes() for path in user.folder.glob("a.[sp]*"))]
    assert len(texts) == 3 and all(b"parse(int)" in t and b"parse(double)" in t for t in texts)
    for format in "firefox", "trace":
        text = json.dumps(json.loads(user.uncork("export", "--format", format, "-o", "-").stdout))
        assert '"parse(int)"' in text and '"parse(double)"' in text

    assert leaves(user, "parse", "-S", "parse") == {"parse(int)": 11, "parse(double)": 13}
    assert leaves(user, "parse", "-S", "parse(double)") == {"parse": 13}
    listing = user.uncork("annotate", "--stdio", "parse(double)").stdout
    assert "parse(double)" in listing and "parse(int)" not in listing
    assert set(re.findall(r"\bparse\S*", user.uncork("script", "-F", "ip,sym").stdout)) == {"parse"}


@pytest.mark.parametrize("second, script, names", [
    ("b_c", "gcc -O1 -g", ["helper (a.c)", "helper (b.c)"]),
    ("b_c", "clang -O1 -g", ["helper (a.c)", "helper (b.c)"]),
    ("b_c", "gcc -O1", ["helper (a.c)", "helper (b.c)"]),
    ("b_c", "gcc -O1 -g -gsplit-dwarf", ["helper (a.c)", "helper (b.c)"]),
    ("y_a_c", "gcc -O1 -g", ["helper (x/a.c)", "helper (y/a.c)"]),
    ("y_a_c", "gcc -O1", ["helper #1", "helper #2"]),
])
def test_local_functions_of_one_name_show_their_files(user, second, script, names):
    write(user, x_a_c=helper_in("first", 11), main_c=BOTH, **{second: helper_in("second", 13)})
    build(user, f"{script} x/a.c {second[:-2].replace('_', '/')}.c main.c -o a")
    record(user, "./a")
    (user.folder / "a").unlink()
    assert leaves(user, "helper") == rows(user, "helper") == dict(zip(names, [11, 13]))
    if "#" not in names[1]:
        assert leaves(user, "helper", "-S", names[1]) == {"helper": 13}


def test_a_headers_function_is_one_however_it_was_included(user):
    write(user, include_h_h="static INLINED void helper(void) { TOUCH(11); }", main_c=BOTH)
    for folder, entry in ("x", "first"), ("y/z", "second"):
        (user.folder / folder).mkdir(parents=True)
        (user.folder / folder / "a.c").write_text(
            f'#include "h.h"\nvoid before_{entry}(void) {{}} void {entry}(void) {{ helper(); }}')
    build(user, """(cd x; gcc -O1 -g -I../include -c a.c)
                   (cd y/z; gcc -O1 -gdwarf-4 -I./../../include -c a.c)
                   gcc main.c x/a.o y/z/a.o -o a""")
    record(user, "./a")
    assert leaves(user, "helper") == {"helper": 22}


def test_a_function_is_one_with_its_clones_and_its_inlined_calls(user):
    write(user, a_cc="""
        static INLINED void work(int more) { if (more) TOUCH(11); else TOUCH(13); }
        struct Thing { KEPT Thing() { TOUCH(17); } };
        KEPT __attribute__((cold)) void rare() { asm volatile(""); }
        static KEPT void split(int n) { if (n) { rare(); TOUCH(19); rare(); } TOUCH(23); }
        int main(int n, char **) {
            void (*volatile outlined)(int) = work;
            work(1); outlined(0); Thing(); split(n); }""")
    for flags in "-g", "":
        build(user, f"g++ -O2 {flags} a.cc -o a; nm a | grep -q 'split.*cold'")
        record(user, "./a")
        assert leaves(user, "work|Thing|split") == {
            "work": 24 if flags else 13, "Thing::Thing": 17, "split": 42}


def test_inlined_overloads_that_have_no_mangled_name(user):
    write(user, a_cc="""static INLINED void parse(int) { TOUCH(11); }
                        static INLINED void parse(double) { TOUCH(13); }
                        int main() { parse(1); parse(1.0); }""")
    build(user, "g++ -O1 -g a.cc -o a")
    record(user, "./a")
    line = TOUCH.count("\n") + 1
    assert leaves(user, "parse") == {f"parse (a.cc:{line})": 11, f"parse (a.cc:{line + 1})": 13}


LAMBDAS = """#include <functional>
    KEPT void call(std::function<void()> f) { f(); }
    int main(int n, char **) {
        %s
        if (n) { int k = n; call([k] { TOUCH(11); }); }
        call([] { TOUCH(13); });
    }"""


@pytest.mark.parametrize("compiler, name", [("g++", "{lambda#%d}"), ("clang++", "$_%d")])
def test_each_lambda_is_a_function(user, compiler, name):
    write(user, a_cc=LAMBDAS % "")
    build(user, f"{compiler} -O2 -g a.cc -o a")
    record(user, "./a")
    first = compiler == "g++"
    assert leaves(user, "main::") == {f"main::{name % first}::operator()": 11,
                                      f"main::{name % (first + 1)}::operator()": 13}


def test_rusts_closures_and_generic_functions(user):
    write(user, a_rs=RUST)
    build(user, "rustc -O -g -Awarnings a.rs -o a")
    record(user, "./a")
    names = set(";".join(folded(user)).split(";"))
    assert {"a::main::{closure#0}", "a::main::{closure#1}"} <= names
    assert len({name for name in names if re.fullmatch(r"a::work(::)?<u(8|64)>", name)}) == 2


def test_functions_of_two_libraries_show_theirs_only_where_it_is_needed(user):
    write(user, one_c="static KEPT void run(void) { TOUCH(11); } void (*one)(void) = run;",
          two_c="static KEPT void run(void) { TOUCH(13); } void (*two)(void) = run;",
          a_c="""extern void (*one)(void), (*two)(void);
                 KEPT void other(void) { two(); asm volatile(""); }
                 int main(int n, char **v) { one(); n > 1 ? other() : two(); return 0; }""")
    build(user, """for n in one two; do gcc -O1 -shared -fPIC $n.c -o $n.so; done
                   gcc -O1 a.c ./one.so ./two.so -o a""")
    record(user, "./a")
    apart = {"run (one.so)": 11, "run (two.so)": 13}
    assert leaves(user, "run") == rows(user, "run") == apart
    assert len(re.findall(r"\.so +\[\.\] run$", user.uncork("report", "-g", "none").stdout,
                          re.M)) == 2
    record(user, "./a", "from another caller")
    assert leaves(user, "run") == {"run": 24}


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
@pytest.mark.parametrize("suffix", ["c", "cc"])
def test_folded_code_shows_that_it_is_shared(user, linker, suffix):
    body = "(volatile char *at) { for (int i = 1; i <= 11; i++) at[i * 4096] = 1; }"
    write(user, **{f"a_{suffix}": f"""
        KEPT void never_called{body}
        KEPT void hot{body}
        char pages[12 * 4096];
        int main(int n, char **v) {{ if (n > 5) never_called(pages); hot(pages); return 0; }}"""})
    build(user, f"gcc -O1 -fuse-ld={linker} -ffunction-sections -Wl,--icf=all a.{suffix} -o a")
    record(user, "./a")
    assert leaves(user, "hot|never") == rows(user, "hot|never") == {"never_called (or hot)": 11}
    assert sum(folded(user, "-S", "hot").values()) == 11


def test_aliases_are_not_taken_for_folded_code(user):
    write(user, a_c="""KEPT void work(void) { TOUCH(11); }
        void __work(void) __attribute__((alias("work")));
        void labour(void) __attribute__((weak, alias("work")));
        int main(void) { work(); return 0; }""")
    build(user, "gcc -O1 -fuse-ld=lld a.c -o a")
    record(user, "./a")
    assert leaves(user, "work|labour") == {"work": 11}


@pytest.mark.parametrize("flags", ["-g", ""])
def test_local_functions_match_between_checkouts(user, flags):
    """The lines move, the binary is renamed, and with debug information the files swap places."""
    for side, more in ("old", 0), ("new", 10):
        before = "\n" * more + f"void pad_%s(void) {{ TOUCH({1 + more}); }}"
        write(user, **{f"{side}_x_a_c": helper_in("first", 11 + more, before % "x"),
                       f"{side}_y_a_c": helper_in("second", 13 + more, before % "y"),
                       f"{side}_main_c": BOTH})
        sources = "y/a.c x/a.c" if more and flags else "x/a.c y/a.c"
        build(user, f"cd {side}; gcc -O1 {flags} {sources} main.c -o {side}")
        record(user, f"{side}/{side}", to=f"{side}.data")
    x, y = ("helper (x/a.c)", "helper (y/a.c)") if flags else ("helper #1", "helper #2")
    assert diff(user, "helper") == {x: (11, 21), y: (13, 23)}
    merged = "-i", "old.data", "-i", "new.data"
    assert leaves(user, "helper", *merged) == rows(user, "helper", *merged) == {x: 32, y: 36}


def test_a_function_matches_when_its_namesake_runs_on_one_side_only(user):
    write(user, a_c=helper_in("first", 11), b_c=helper_in("second", 13), main_c="""
        void first(void), second(void);
        int main(int n, char **v) { if (n != 2) first(); if (n != 3) second(); }""")
    build(user, "gcc -O1 -g a.c b.c main.c -o a")
    for name, *arguments in ["both"], ["second", 1], ["first", 1, 2]:
        record(user, "./a", *arguments, to=name)
    assert diff(user, "helper", "both", "second") == {"helper (a.c)": (11, 0),
                                                      "helper (b.c)": (13, 13)}
    assert diff(user, "helper", "first", "second") == {"helper (a.c)": (11, 0),
                                                       "helper (b.c)": (0, 13)}


def test_overloads_match_by_their_parameters(user):
    write(user, old_cc=OVERLOADS, new_cc=OVERLOADS.replace("parse(1); ", ""))
    for side, flags in ("old", "-O1 -g"), ("new", "-O2"):
        build(user, f"g++ {flags} {side}.cc -o {side}")
        record(user, f"./{side}", to=f"{side}.data")
    assert diff(user, "parse|alone") == {"parse(int)": (11, 0), "parse(double)": (13, 13),
                                         "alone": (17, 17)}


def test_lambdas_match_when_clang_counts_them_anew(user):
    write(user, old_a_cc=LAMBDAS % "", new_a_cc=LAMBDAS % "\nif (n > 9) call([] {});")
    for side in "old", "new":
        build(user, f"clang++ -O2 -g {side}/a.cc -o a")
        record(user, "./a", to=f"{side}.data")
    assert sorted(diff(user, ".*_M_invoke").values()) == [(11, 11), (13, 13)]


@pytest.mark.parametrize("old, new, expected", [
    (["void App$$Lambda$9/0x0800c03000.run()", "void App$$Lambda$10/0x0800c03218.run()"],
     ["void App$$Lambda$19/0x7f2f10000a00.run()", "void App$$Lambda$20/0x7f2f10000c18.run()"],
     {"void App$$Lambda.run() #1": (1, 10), "void App$$Lambda.run() #2": (2, 20)}),
    (["App$$Lambda/0x7f01.run", "App$$Lambda/0x7f02.run"], ["App$$Lambda/0x7e09.run"],
     {"App$$Lambda.run": (3, 10)}),
    (["jdk.proxy1.$Proxy7.get", "App.lambda$main$0"],
     ["jdk.proxy1.$Proxy12.get", "App.lambda$main$3"],
     {"jdk.proxy1.$Proxy.get": (1, 10), "App.lambda$main": (2, 20)}),
    (["JS:~work /old/app.js:3:14", "JS:*work /old/app.js:3:14"], ["JS:^work /my new/app.js:9:14"],
     {"JS:work app.js": (3, 10)}),
    (["JS:* /old/a/index.js:1:1", "JS:* /old/b/index.js:1:1"], ["JS:* /new/b/index.js:1:1"],
     {"JS: /old/a/index.js:1:1": (1, 0), "JS: index.js": (2, 10)}),
    (["py::work:/old/app.py", "py::rest:/old/app.py"], ["py::work:/new/app.py"],
     {"py::work:app.py": (1, 10), "py::rest:/old/app.py": (2, 0)}),
], ids=["lambdas", "lambdas that cannot be paired", "proxies", "tiers", "folders", "python"])
def test_generated_names_match_between_runs(user, perf_map, old, new, expected):
    """The n-th function has n samples in the old run, and ten times as many in the new."""
    pid, path = perf_map
    lines = []
    for side, names, scale in ("old", old, 1), ("new", new, 10):
        recording = Recording().event(config=2)
        recording.comm(b"job", tid=pid)
        recording.mmap(b"//anon", 0x1000 * scale, tid=pid)
        for number, name in enumerate(names, 1):
            address = 0x1000 * scale + 16 * number
            lines.append(f"{address:x} 10 {name}\n")
            for _ in range(number * scale):
                recording.sample(1, address, tid=pid)
        (user.folder / f"{side}.data").write_bytes(recording.as_file())
    path.write_text("".join(lines))
    assert diff(user, "") == expected
    assert leaves(user, "", "-i", "old.data") == dict(zip(old, [1, 2]))

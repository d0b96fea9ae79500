"""One known chain, however the program was built and wherever its debug information is."""
import contextlib
import http.server
import os
import random
import re
import socket
import threading
import time

import pytest

from harness import wait_until
from stacks import CC, CHAIN, Stacks, build, need, profile, record, x86_only

NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
WITHOUT_INLINED = CHAIN.replace("inlined;", "")
PLAIN = f"{CC} $S/chain.c -o a"
SPLIT = f"{PLAIN}; objcopy --only-keep-debug a a.debug; strip a"
BUILD_ID = "ab" + "cd" * 19
WITH_ID = f"-Wl,--build-id=0x{BUILD_ID}"
DWZ = f"{PLAIN}; cp a b; dwz -m common -M common a b"
DWZ_5 = DWZ.replace("dwz", "dwz -5")


@pytest.mark.parametrize("compiler", [
    CC, "gcc -O0 -g", "clang -O2 -g",
    f"{CC} -fuse-ld=gold", f"{CC} -fuse-ld=lld", f"{CC} -fuse-ld=mold", "clang -O2 -g -fuse-ld=lld",
    f"{CC} -no-pie", f"{CC} -static", f"{CC} -static-pie",
    f"{CC} -flto", "clang -O2 -g -flto -fuse-ld=lld",
    f"{CC} -gdwarf-4", "clang -O2 -gdwarf-4", "clang -O2 -g -gdwarf-aranges",
    f"{CC} -gz=zlib", f"{CC} -gz=zlib-gnu", f"{CC} -Wl,--compress-debug-sections=zstd",
    f"{CC} -gsplit-dwarf", f"{CC} -gsplit-dwarf -gdwarf-4", f"{CC} -gsplit-dwarf -gz",
    f"{CC} -Wl,--no-eh-frame-hdr", f"{CC} {NO_TABLES}", f"{CC} -Wl,--build-id=none",
    *(pytest.param(f"{CC} -m32 {flags}", marks=x86_only)
      for flags in ("", "-static", "-Wl,--compress-debug-sections=zstd")),
])
def test_however_it_was_built(user, compiler):
    build(user, f"{compiler} $S/chain.c -o a")
    stacks = profile(user, "./a")
    stacks.expect(CHAIN)
    assert stacks.warnings == ""


@x86_only
@pytest.mark.parametrize("flags", ["", "-fno-omit-frame-pointer", "-m32", "-O0", "-static"])
def test_no_unwind_tables_at_all(user, flags):
    build(user, f"gcc -O2 {NO_TABLES} {flags} $S/chain.c -o a")
    profile(user, "./a").expect(WITHOUT_INLINED)


@pytest.mark.parametrize("script", [
    f"{SPLIT}; objcopy --add-gnu-debuglink=a.debug a",
    f"{SPLIT}; mkdir .debug; mv a.debug .debug/a; objcopy --add-gnu-debuglink=.debug/a a",
    f"{SPLIT}; objcopy --add-gnu-debuglink=a.debug a".replace("-g ", "-g -Wl,--build-id=none ", 1),
    f"{PLAIN}; objcopy -R .debug_aranges a",
    "clang -O2 -g -gsplit-dwarf -c $S/chain.c; clang chain.o -o a",
    DWZ,
    f"{DWZ}; objcopy --compress-debug-sections=zstd a; objcopy --compress-debug-sections common",
    DWZ_5,
    f"{DWZ_5}; objcopy --only-keep-debug a a.debug; strip a; objcopy --add-gnu-debuglink=a.debug a",
    f"mkdir built; cd built; {CC} -gsplit-dwarf $S/chain.c -o a; mv a *.dwo ..",
], ids=["debuglink", "same name", "checksum", "no aranges", "clang dwo", "dwz", "dwz compressed",
        "debug_sup", "debug_sup of a debug file", "dwo moved with the binary"])
def test_wherever_the_debug_information_is(user, script):
    build(user, script)
    profile(user, "./a").expect(CHAIN)


def packaged(compiler, packer):
    """Builds ./a from several split units, of which the chain's is not the first."""
    return f"""for n in 1 2 3; do echo "int other$n(void) {{ return $n; }}" > $n.c; done
        {compiler} -O2 -g -gsplit-dwarf -c 1.c 2.c $S/chain.c 3.c
        {compiler} 1.o 2.o chain.o 3.o -o a; {packer} 1.dwo 2.dwo chain.dwo 3.dwo -o a.dwp
        rm *.dwo"""


@pytest.mark.parametrize("compiler, packer, then", [
    ("gcc -gdwarf-4", "dwp", ""), ("gcc -gdwarf-5", "llvm-dwp", ""),
    ("clang -gdwarf-4", "llvm-dwp", ""), ("clang -gdwarf-5", "llvm-dwp", ""),
    ("clang -gdwarf-5", "llvm-dwp", "objcopy --compress-debug-sections a.dwp"),
    ("gcc -gdwarf-4", "dwp", """mkdir .debug; objcopy --only-keep-debug a .debug/a.debug; strip a
                                objcopy --add-gnu-debuglink=.debug/a.debug a; mv a.dwp .debug"""),
])
def test_package_of_split_units(user, compiler, packer, then):
    need(packer)
    build(user, f"{packaged(compiler, packer)}\n{then}")
    profile(user, "./a").expect(CHAIN)


def test_package_of_another_build_is_not_used(user):
    build(user, packaged("gcc -gdwarf-4", "dwp") + f"""
        sed 's/inlined/wrongly/' $S/chain.c > other.c
        {CC} -gdwarf-4 -gsplit-dwarf -I$S -c other.c; dwp other.dwo -o a.dwp""")
    profile(user, "./a").expect(WITHOUT_INLINED)


@pytest.mark.parametrize("options", [[], ["--no-embed"]], ids=["stored", "read later"])
@pytest.mark.parametrize("script, part", [
    (f"{CC} -gsplit-dwarf $S/chain.c -o a; rm *.dwo", ".dwo files"),
    (f"{DWZ}; rm common", "supplementary debug file"),
], ids=["dwo", "dwz"])
def test_missing_part_of_the_debug_information_is_named(user, script, part, options):
    build(user, script)
    record(user, "./a", options=["-F", "2500", *options])
    stacks = Stacks(user)
    stacks.expect(WITHOUT_INLINED)
    assert stacks.warnings.count(f"no inlined calls for code in {user.folder}/a: the {part}") == 1


def test_mini_debug_info(user):
    build(user, f"""{SPLIT}; objcopy -S -K main -K outer -K leaf -K _start a.debug mini
                    xz mini; objcopy --add-section .gnu_debugdata=mini.xz a; rm a.debug""")
    profile(user, "./a").expect(WITHOUT_INLINED)


@pytest.mark.parametrize("place, options", [
    (f"root/usr/lib/debug/.build-id/ab/{BUILD_ID[2:]}.debug", ["--symfs", "root"]),
    (f".debug/.build-id/ab/{BUILD_ID[2:]}/debug", []),
], ids=["system", "perf's cache"])
def test_debug_file_by_build_id_installed_later(user, place, options):
    build(user, SPLIT.replace("-g ", f"-g {WITH_ID} ", 1))
    record(user, "./a")
    build(user, f"install -D a.debug {place}; install -D a root/$PWD/a")
    Stacks(user, *options).expect(CHAIN)


def test_debug_file_installed_later_adds_inlined_calls_to_stored_names(user):
    build(user, f"{PLAIN} {WITH_ID}; objcopy --only-keep-debug a a.debug; strip -g a")
    profile(user, "./a").expect(WITHOUT_INLINED)
    build(user, f"install -D a.debug .debug/.build-id/ab/{BUILD_ID[2:]}/debug")
    Stacks(user).expect(CHAIN)


def test_binary_from_perfs_cache(user):
    build(user, f"{PLAIN} {WITH_ID}")
    record(user, "./a", options=["--no-embed", "-F", "2500"])
    build(user, f"install -D a .debug/.build-id/ab/{BUILD_ID[2:]}/elf; rm a")
    Stacks(user).expect(CHAIN)


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_debug_file_of_another_build_is_not_used(user, flags):
    build(user, SPLIT.replace("-g ", f"-g {flags} ", 1) + f"""
        objcopy --add-gnu-debuglink=a.debug a; {CC} {flags} -DLEAF=wrong $S/chain.c -o a.debug""")
    stacks = profile(user, "./a")
    assert stacks.count("wrong|outer") == 0 and stacks.share(r"\[a\]") > 0.95


@pytest.mark.parametrize("script, dwz", [(DWZ, "dwz"), (DWZ_5, "dwz -5")], ids=["GNU", "DWARF 5"])
def test_shared_debug_file_of_another_build_is_not_used(user, script, dwz):
    build(user, f"""{script.replace("-M common", "-M $PWD/common")}
        sed 's/inlined/wrongly/' $S/chain.c > other.c; {CC} -I$S other.c -o c; cp c d
        rm common; {dwz} -m common c d""")
    profile(user, "./a").expect(WITHOUT_INLINED)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_debuginfod(user):
    need("debuginfod", "debuginfod-find")
    build(user, SPLIT.replace("-g ", f"-g {WITH_ID} ", 1) + "; mkdir served; cp a a.debug served")
    record(user, "./a", options=["--no-embed", "-F", "2500"])
    port = free_port()
    user.start("debuginfod", "-p", port, "-d", ":memory:", "-c", "1", "-F", "served")
    server = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}"}
    for kind in "debuginfo", "executable":
        wait_until(lambda: not user.shell(
            f"rm -rf probe; DEBUGINFOD_CACHE_PATH=probe debuginfod-find {kind} {BUILD_ID}",
            env=server, status=None).returncode)
    (user.folder / "a").unlink()
    stacks = Stacks(user, "-v", env=server)
    stacks.expect(CHAIN)
    assert re.search("downloaded the debug file of a ", stacks.warnings)
    assert "download" not in Stacks(user, "-v", env=server).warnings


def test_debuginfod_that_never_answers_is_given_up_once(user):
    need("debuginfod-find")
    build(user, f"{SPLIT}; cp a b; {CC} -s -DSPIN_MS=70 $S/chain.c -o b")
    record(user, "sh", "-c", "./a; ./b")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        stacks = Stacks(user, timeout=30, env={
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": "1"})
    assert stacks.warnings.count("no answer from debuginfod") == 1
    assert stacks.share(r"\[[ab]\]") > 0.9


@contextlib.contextmanager
def slow_debuginfod(content, pauses):
    """Serves one debug file. Each request takes the next list of pauses, in seconds, and sends the
    file in as many pieces, each after its pause. Yields the environment that names the server."""
    closing = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if BUILD_ID not in self.path:
                return self.send_error(404)
            own = pauses.pop(0) if len(pauses) > 1 else pauses[0]
            size = len(content) // len(own) + 1
            for number, pause in enumerate(own):
                if closing.wait(pause):
                    return
                if not number:
                    self.send_response(200)
                    self.send_header("Content-Length", len(content))
                    self.end_headers()
                self.wfile.write(content[number * size:][:size])

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}"}
        finally:
            closing.set()
            server.shutdown()


@pytest.fixture
def stripped(user):
    """Records a stripped program, and returns the content of its debug file."""
    need("debuginfod-find")
    build(user, SPLIT.replace("-g ", f"-g {WITH_ID} ", 1))
    record(user, "./a")
    return (user.folder / "a.debug").read_bytes()


def test_a_silent_debuginfod_is_given_up_after_ten_seconds_and_asked_again(user, stripped):
    with slow_debuginfod(stripped, [[600], [0]]) as server:
        start = time.monotonic()
        warnings = Stacks(user, timeout=60, env=server).warnings  # the library's own limit is 90
        assert time.monotonic() - start >= 10
        assert "more than 10 s with DEBUGINFOD_TIMEOUT" in warnings
        assert "downloading" not in warnings
        Stacks(user, env={**server, "DEBUGINFOD_TIMEOUT": "60"}).expect(CHAIN)


@pytest.mark.parametrize("cache", ["DEBUGINFOD_CACHE_PATH", "XDG_CACHE_HOME"])
def test_a_download_that_stalls_is_not_remembered_as_a_miss(user, stripped, cache):
    pauses = [[0, 600]]
    with slow_debuginfod(stripped, pauses) as server:
        server[cache] = str(user.folder / "cache")
        assert "no answer" in Stacks(user, env={**server, "DEBUGINFOD_TIMEOUT": "1"}).warnings
        pauses[0] = [0]
        Stacks(user, env=server).expect(CHAIN)


@pytest.mark.parametrize("script, chain, mangled", [
    ("g++ -O2 -g $S/chain.cpp -o a", "cpp", "_ZN6shapes5outerEv"),
    ("clang++ -O2 -g $S/chain.cpp -o a", "cpp", "_ZN6shapes5outerEv"),
    ("rustc -O -g $S/chain.rs -o a", "rust", "_(ZN|R).*5chain5outer[^;]*"),
    ("rustc -O -g -Csymbol-mangling-version=v0 $S/chain.rs -o a", "rust", "_R.*5chain5outer"),
    ("gdc -O2 -g $S/chain.d -o a", "d", "_D5chain5outerFZv"),
])
def test_demangling(user, script, chain, mangled):
    build(user, script)
    profile(user, "./a").expect({
        "cpp": "_start;.*;main;shapes::outer;shapes::Box<int>::inlined;shapes::Box<int>::leaf",
        "rust": "_start;.*;chain::main;chain::outer;chain::inlined;chain::leaf",
        "d": r"_start;.*;D main;chain\.outer\(\);chain\.leaf\(\)",
    }[chain])
    assert Stacks(user, "--no-demangle").share(mangled) > 0.95


def linked_by(linker):
    return f"-ldflags='-s -w -linkmode=external -extldflags -fuse-ld={linker} '"


@pytest.mark.parametrize("go", os.environ.get("UNCORK_GO", "go").split())
@pytest.mark.parametrize("flags, then", [
    ("", ""), ("-ldflags='-s -w'", ""), ("-buildmode=pie -ldflags='-s -w'", ""),
    (linked_by("bfd"), ""), (f"-buildmode=pie {linked_by('bfd')}", ""),
    (f"-buildmode=pie {linked_by('lld')}", ""),
    ("-ldflags='-s -w'", "llvm-objcopy --strip-sections a"),
])
def test_go(user, go, flags, then):
    """UNCORK_GO may list the go commands of several versions."""
    need(go, *then.split()[:1])
    build(user, f"CC=gcc CGO_ENABLED=1 {go} build {flags} -o a $S/chain.go; {then}")
    profile(user, "./a").expect(r"runtime\.goexit[^;]*;([^;]*;)?main.outer;main.inlined;main.leaf")
    lines = user.uncork("report", "--stdio", "--no-children", "-g", "none", "-q", "-s", "srcline")
    assert re.search(r"chain\.go:[78]\b", lines.stdout.splitlines()[0])


@pytest.mark.parametrize("script", [f"gcc -O2 {NO_TABLES} $S/chain.c -o a", f"{PLAIN} -gz"])
def test_a_damaged_binary_does_no_harm(user, script):
    build(user, f"{script} {WITH_ID}")
    record(user, "./a", options=["--no-embed", "--no-unwind", "-F", "300"])
    total = sum(Stacks(user).counts.values())
    program, chance = user.folder / "a", random.Random(1)
    intact = program.read_bytes()
    used = [at for at, byte in enumerate(intact) if byte]
    for _ in range(15):
        damaged = bytearray(intact)
        for at in chance.sample(used, 40):
            damaged[at] = chance.randrange(256)
        program.write_bytes(damaged)
        assert sum(Stacks(user).counts.values()) == total

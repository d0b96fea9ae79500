"""A recording can name any path, and another user can put a link where root is to write."""
import os
import shutil
import signal
import struct

import pytest

from fuzz.seeds import TRACEPOINT, with_tracepoint
from handmade import save_one_sample_in
from harness import SANITIZED, wait_until
from recordings import folded
from skips import run_by

STRANGER = 12345
TERABYTE = 2**40
JITDUMP = (struct.pack("6I2Q", 0x4a695444, 1, 40, 62, 0, 10, 1, 0)
           + struct.pack("IIQII4Q8s", 0, 64, 0, 10, 10, 0x1000, 0x1000, 0x20, 0, b"secret"))


def make_sparse(path, start=b""):
    with path.open("wb") as file:
        file.write(start)
        file.truncate(TERABYTE)


TRAPS = {
    "fifo": os.mkfifo,
    "device": lambda path: path.symlink_to("/dev/zero"),
    "endless file of the kernel's": lambda path: path.symlink_to("/proc/self/pagemap"),
    "huge file": make_sparse,
    "link to itself": lambda path: path.symlink_to(path),
}
each_trap = pytest.mark.parametrize("lay", TRAPS.values(), ids=TRAPS)


def link_of_stranger(path, target):
    path.symlink_to(target)
    os.chown(path, STRANGER, STRANGER, follow_symlinks=False)


@each_trap
def test_a_binarys_path_cannot_hold_a_reader_up(user, lay):
    lay(user.folder / "trap")
    save_one_sample_in(user, user.folder / "trap")
    done = user.uncork("export", timeout=30)
    assert done.stdout == "job;[trap] 1\n" and "no names" in done.stderr


@each_trap
def test_nor_can_the_files_of_generated_code(user, lay, perf_map):
    pid, path = perf_map
    lay(path)
    lay(user.folder / f"jit-{pid}.dump")
    save_one_sample_in(user, "//anon", user.folder / f"jit-{pid}.dump", pid=pid)
    assert folded(user, timeout=30) == {("job", f"[JIT] tid {pid}"): 1}


@each_trap
def test_nor_can_a_source_file(user, lay):
    (user.folder / "trap.c").write_text("int main(void) { for (;;) {} }\n")
    user.shell("gcc -g trap.c -o spin && uncork record timeout 0.1 ./spin; rm trap.c")
    lay(user.folder / "trap.c")
    assert "jmp" in user.uncork("annotate", "--stdio", "main", timeout=30).stdout
    user.uncork("export", "-o", "page.html", timeout=30)


@pytest.mark.parametrize("size", [2**34, TERABYTE])
def test_nor_can_a_huge_debug_file(user, program, size):
    shutil.copy(program("tests/programs/stacks.c", "-Wl,--build-id=none"), user.folder / "full")
    user.shell("objcopy --only-keep-debug full debug && strip full -o bare && "
               "objcopy --add-gnu-debuglink=debug bare && uncork record --no-embed ./bare plain 20")
    assert "main" in user.uncork("export").stdout
    os.truncate(user.folder / "debug", size)
    assert ";main;" not in user.uncork("export", timeout=30).stdout


@pytest.mark.skipif(SANITIZED, reason=run_by("test"))  # the sanitizer stops the library first
@pytest.mark.parametrize("arguments", [
    b'"%s", __print_hex(REC->comm, 2000000000)', b'"%d", REC->state / 0',
    b'"%d", ' + b"(" * 10**6 + b"1" + b")" * 10**6], ids=["overrun", "division", "nesting"])
def test_a_tracepoints_format_that_crashes_its_library_is_called_damage(user, arguments):
    text = TRACEPOINT.split(b"print fmt")[0] + b"print fmt: " + arguments + b"\n"
    (user.folder / "perf.data").write_bytes(with_tracepoint(text).as_file())
    done = user.uncork("script", status=None)
    assert done.returncode == 0 or (done.returncode == 1 and "tracepoint's format" in done.stderr)


@pytest.mark.parametrize("line, shown", [
    (b'0x3 : "Start context switch"', "Start context switch"), (b'0x3 : "a: b\\n"', "a: b"),
    (b'0x3 : "x"', "x"), (b'0x3 : ""', ""), (b'0x3 : "', ""), (b"0x3 :", ""), (b"0x3", "3"),
    (b"x", "3"), (b":", "3")])
def test_the_kernels_constant_strings_may_be_short_or_cut(user, line, shown):
    text = TRACEPOINT.split(b"print fmt")[0] + b'print fmt: "<%s>", REC->state\n'
    made = with_tracepoint(text, strings=b'0x2 : "other"\n' + line)
    (user.folder / "perf.data").write_bytes(made.as_file())
    assert user.uncork("script", "-F", "trace").stdout.strip() == f"<{shown}>"


@pytest.mark.skipif(SANITIZED, reason=run_by("test"))  # the sanitizer takes the signal
@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE])
def test_any_other_crash_stays_one(user, number):
    user.prefix = ["prlimit", "--core=0"]
    counter = user.start("uncork", "stat", "sh", "-c", ": >started; sleep 60")
    wait_until((user.folder / "started").exists)
    counter.send_signal(number)
    assert counter.wait(30) == -number


def test_uncork_has_no_way_to_start_a_shell(user, tools):
    needed = {line.split()[-1].split("@")[0]
              for line in user.run("nm", "-Du", tools / "uncork").stdout.splitlines()}
    assert "execvp" in needed
    assert "__asan_init" in needed or not needed & {"system", "popen", "wordexp"}


WRITERS = ["record -o {} true", "record -A -o {} true", "record --switch-output=1s -o {} true",
           "stat -o {} true", "stat --append -o {} true", "stat record -o {} true",
           "export -i text -o {}", "view -i text -o {}", "diff -o {} text text", "list -o {}",
           "compare -r 3 -o {} true true"]


@pytest.mark.parametrize("command", WRITERS)
def test_root_writes_through_no_link_of_another_user(root, command):
    private = root.folder / "private"
    private.mkdir()
    (private / "file").write_text("precious")
    (root.folder / "text").write_text("main 1\n")
    for name, target in dict(existing="private/file", dangling="private/new", folder="private",
                             device="/dev/null").items():
        link_of_stranger(root.folder / name, target)
    (root.folder / "own").symlink_to("existing")
    for path in "existing", "dangling", "folder/new", "device", "own":
        done = root.uncork(*command.format(path).split(), status=None)
        assert done.returncode in (1, 125) and f"link of user {STRANGER}'s" in done.stderr
    assert [path.read_text() for path in private.iterdir()] == ["precious"]


@pytest.mark.parametrize("command", ["record -o {} true", "stat -o {} true"])
def test_ones_own_links_are_followed(anyone, command):
    anyone.shell("mkdir -p real/deep && ln -s real/deep folder && ln -s ../file real/deep/link")
    anyone.uncork(*command.format("folder//link").split())
    assert (anyone.folder / "real/file").stat().st_size
    anyone.shell(f"uncork {command.format('/dev/stdout')} >redirected && test -s redirected")
    anyone.shell(f"uncork {command.format('/dev/fd/1')} | wc -c | grep -vx 0")
    anyone.shell("ln -s loop loop")
    assert "Too many levels" in anyone.uncork(*command.format("loop").split(), status=125).stderr


def test_root_listens_behind_no_link_of_another_user(root):
    (root.folder / "private").mkdir()
    os.mkfifo(root.folder / "private/fifo")
    link_of_stranger(root.folder / "folder", "private")
    link_of_stranger(root.folder / "dangling", "private/socket")
    for option, cause in ("-w folder/socket", "link of user"), ("-w dangling", "not a socket"), \
                         ("--control fifo:folder/fifo", "link of user"):
        assert cause in root.uncork("stat", *option.split(), "true", status=125).stderr
    assert os.listdir(root.folder / "private") == ["fifo"]


@pytest.mark.parametrize("is_dump", [False, True])
def test_root_reads_no_names_through_another_users_link(root, perf_map, is_dump):
    pid, link = perf_map
    dump = root.folder / f"jit-{pid}.dump"
    link = dump if is_dump else link
    (root.folder / "private").write_bytes(JITDUMP if is_dump else b"1000 20 secret\n")
    save_one_sample_in(root, "//anon", dump, pid=pid)
    link.symlink_to(root.folder / "private")
    assert "secret" in root.uncork("export").stdout
    os.chown(link, STRANGER, -1, follow_symlinks=False)
    assert "secret" not in root.uncork("export").stdout


def test_nor_while_it_records(root, program):
    """The program names its code through a link, in a /tmp of its own."""
    shutil.copy(program("tests/programs/stacks/jit.c", "-w"), root.folder)
    for owner in 0, STRANGER:
        script = (f"mount -t tmpfs none /tmp && ln -s names /tmp/perf-$$.map && "
                  f"chown -h {owner} /tmp/perf-$$.map && exec ./jit map")
        root.run("unshare", "--mount", "uncork", "record", "sh", "-c", script)
        assert any("second" in stack for stack in folded(root)) == (owner == 0)

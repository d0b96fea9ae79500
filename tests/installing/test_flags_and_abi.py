"""The flags and the library's ABI against tests/baselines, and that those checks can fail."""
import copy
import json
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT
from installation import commands, need

BASELINES = ROOT / "tests/baselines"


def check_flags(description, baseline=BASELINES / "flags.txt", *more):
    return subprocess.run([ROOT / "scripts/check-flags", baseline, *more], text=True,
                          input=json.dumps(description), capture_output=True)


def check_abi(library, headers):
    need("abidw", "abidiff")
    return subprocess.run([ROOT / "scripts/check-abi", library, headers,
                           BASELINES / "libuncork.abi"], text=True, capture_output=True)


def test_no_flag_is_gone():
    done = check_flags(commands())
    assert done.returncode == 0, done.stderr


def test_the_abi_holds():
    done = check_abi(BUILD / "lib/libuncork.so", ROOT / "include")
    assert done.returncode == 0, done.stderr


def with_option_changed(command, long_name, /, **changes):
    description = copy.deepcopy(commands())
    options = next(each for each in description if each["name"] == command)["options"]
    next(option for option in options if option["name"] == long_name).update(changes)
    return description


@pytest.mark.parametrize("name, changes", [
    ("freq", {"name": "frequency"}),
    ("freq", {"letter": ""}),
    ("freq", {"value": "attached"}),
    ("freq", {"help": "a number, and no longer max"}),
    ("no-inherit", {"negatable": False}),
])
def test_a_lost_flag_fails(name, changes):
    done = check_flags(with_option_changed("record", name, **changes))
    assert done.returncode == 1 and done.stderr.count("\n  ") == 1 and f"--{name} " in done.stderr


def test_a_refresh_takes_additions_and_refuses_removals(tmp_path):
    baseline = shutil.copy(BASELINES / "flags.txt", tmp_path)
    fewer = [command for command in commands() if command["name"] != "doctor"]
    assert "doctor:" in check_flags(fewer, baseline, "--update").stderr
    more = with_option_changed("record", "off-cpu", letter="Y")
    assert check_flags(more, baseline, "--update").returncode == 0
    assert "-Y --off-cpu" in check_flags(commands(), baseline).stderr


APPENDED = ("size_t chain_length;", "size_t chain_length, more;")


@pytest.mark.parametrize("edits, complaint", [
    ([APPENDED, ("void uncork_events_close(", "void uncork_new(void);\nvoid uncork_events_close(")],
     None),
    ([APPENDED, ("uint64_t ip, period;", "uint64_t period, ip;")], "offset changed"),
    ([("char message[2048];", "char message[2048], more;")], "struct uncork_error"),
    ([("pid_t uncork_workload_pid(", "pid_t was_here(")], "1 Removed function"),
], ids=["additions", "members swapped", "the caller's struct grown", "a function gone"])
def test_a_changed_library(tmp_path, edits, complaint):
    header = (ROOT / "include/uncork/uncork.h").read_text()
    for old, new in edits:
        assert old in header
        header = header.replace(old, new)
    (tmp_path / "uncork").mkdir()
    (tmp_path / "uncork/uncork.h").write_text(header)
    (tmp_path / "new.c").write_text("#include <uncork/uncork.h>\nvoid uncork_new(void) {}\n")
    public = [ROOT / f"src/api/{name}.c" for name in ("events", "recording", "workload")]
    subprocess.run(["gcc", "-g", "-shared", "-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE", "-I.",
                    f"-I{ROOT}/src", f"-I{BUILD}/src", *public, "new.c",
                    f"-Wl,--version-script={ROOT}/lib/libuncork.map,-soname=libuncork.so.0"],
                   cwd=tmp_path, check=True)
    done = check_abi(tmp_path / "a.out", tmp_path)
    assert done.returncode == bool(complaint) and (complaint or "") in done.stderr


def test_what_the_headers_compile_into_programs():
    """abidiff sees neither macros nor the channel, which no function takes."""
    promises = {
        "UNCORK_THIS_THREAD": 1, "UNCORK_CALLCHAINS": 2, "UNCORK_CHANNEL_VERSION": 1,
        "UNCORK_CHANNEL_MAGIC": 0x6e6f696765726375, "UNCORK_SLOTS_OFFSET": 4096,
        "UNCORK_BEGIN": 1, "UNCORK_END": 2, "UNCORK_PAUSE": 3, "UNCORK_RESUME": 4,
        "UNCORK_SNAPSHOT": 5, "sizeof(struct uncork_slot)": 320,
        "offsetof(struct uncork_slot, tail)": 64, "offsetof(struct uncork_slot, counters)": 128,
        "offsetof(struct uncork_channel, doorbell)": 48,
        "offsetof(struct uncork_channel, attrs)": 128,
        "offsetof(struct uncork_channel, user_reads)": 3200,
    }
    source = "#include <uncork/region.h>\n#include <uncork/uncork.h>\n" + "".join(
        f'_Static_assert({what} == {value}, "{what}");\n' for what, value in promises.items())
    subprocess.run(["gcc", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-"], input=source,
                   text=True, check=True)

"""Counts of any kind in folded text, and names of any kind in all text that uncork writes."""
import random

import pytest

from handmade import CALLCHAIN, IN_USER, USUAL, Recording
from views import folded, report_rows


@pytest.mark.parametrize("a, b, whole", [
    ("0.1", "0.3", 1), ("1e-07", "3E-7", 1), ("0.10000000000000001", "0.30000000000000004", 10**11),
    ("2.5", "7.50", 25), ("1.0", "3.", 1), (".001", ".003", 1), ("1e3", "3000", 1000)])
def test_fractions_keep_their_proportions(user, a, b, whole):
    text = f"main;a {a}\nmain;b {b}\n"
    assert folded(user, input=text) == {"main;a": whole, "main;b": 3 * whole}
    assert report_rows(user, input=text)["b"].own == 75
    assert ("multiplied by" in user.uncork("export", input=text).stderr) == (float(a) != whole)


def test_inputs_with_different_fractions_have_one_scale(user):
    (user.folder / "old").write_text("a 20000\n")
    (user.folder / "new").write_text("a 9999.75\nb 0.25\n")
    assert folded(user, "-i", "old", "new") == {"a": 2999975, "b": 25}
    assert "-50.0" in user.uncork("diff", "--absolute", "old", "new").stdout
    (user.folder / "text").write_text("t 1 1.000000: 1000 cycles: 400 f (/a)\n")
    assert folded(user, "-i", "text", "new", "--weight", "period") == \
        {"t;f": 1000, "a": 9999750, "b": 250}


@pytest.mark.parametrize("text, expected, message", [
    ("main;a 5 9\nmain;b 2 0\nmain;c 7\t3\n", {"main;a": 9, "main;c": 3}, "two counts"),
    ("main;a 2_[k] 0.5 1.5\n", {"main;a 2": 15}, "two counts"),
    ("a 1 2\nb 1 2\nc 1 2\nd 3\n", {"a 1": 2, "b 1": 2, "c 1": 2, "d": 3}, "Not all do"),
    ("main;worker 1 5\nmain 3\n", {"main;worker 1": 5, "main": 3}, ""),
    ("job;[JIT] tid 12 5\n", {"job;[JIT] tid 12": 5}, ""), ("main;404 5\n7 1\n", None, "")])
def test_two_counts_are_told_from_a_name_that_ends_in_a_number(user, text, expected, message):
    said = user.uncork("export", input=text).stderr
    assert message in said and bool(said) == bool(message)
    names = {name: row.samples for name, row in report_rows(user, input=text).items()}
    for stack, count in (expected or {"main;404": 5, "7": 1}).items():
        assert names[stack.split(";")[-1]] == count


PIECES = [" ", " ", "a", "b", "7", " 12", " 0.5", "#", "# ", ";", ":", "_[k]", "_[j]", "\\", "x20",
          "\\x20", "\\x5c", "\t", "\x01", "\ufeff", "é", "\udcff", "(", ")", " (/a)", " (inlined)",
          "+0x1", " 1.000000: ", "e: ", "[003]", "1/2", "PERFILE2", "PERF_RECORD_", "ffff", "|",
          '"']


def odd_name(generator, pieces=PIECES):
    name = "".join(generator.choices(pieces, k=generator.choice([1, 1, 2, 3, 5])))
    return name.encode(errors="surrogateescape")


def record_odd_names(user, generator, perf_map):
    """Few stacks, so that all of a text's lines are often odd in one way."""
    pid, path = perf_map
    names = [odd_name(generator).strip() or b"f" for _ in range(4)]
    path.write_bytes(b"".join(b"%x 10 %s\n" % (0x1000 + 16 * number, name)
                              for number, name in enumerate(names)))
    made = Recording().event(fields=USUAL | CALLCHAIN)
    made.mmap(b"//anon", tid=pid)
    for time in range(1, generator.choice([2, 3, 6])):
        made.comm(odd_name(generator, PIECES + ["\n", "\r"])[:15], time * 10**9, pid)
        chain = [0x1001 + 16 * generator.randrange(4) for _ in range(generator.randint(1, 3))]
        made.sample(time * 10**9 + 1, chain[0], pid, chain=[IN_USER, *chain])
    (user.folder / "perf.data").write_bytes(made.as_file())


def test_any_name_is_read_back_as_it_was_written(user, perf_map):
    for seed in range(50):
        record_odd_names(user, random.Random(seed), perf_map)
        text = user.uncork("export").stdout
        again = user.uncork("export", input=text)
        assert (again.stdout, again.stderr) == (text, ""), seed
        script = user.uncork("script").stdout
        assert user.uncork("export", input=script).stdout == text, (seed, script)
        if seed % 5 == 0:
            assert user.uncork("script", input=script).stdout == script, seed
            assert user.shell("uncork export | uncork script | uncork export").stdout == text, seed
            original = user.uncork("export", "--format", "csv").stdout.splitlines()[1:]
            copy = user.uncork("export", "--format", "csv", input=text).stdout
            assert all(row.rsplit(',"', 1)[1].lstrip("'") in copy for row in original), seed

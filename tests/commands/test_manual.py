"""The manual's commands run, and what it names exists. CONTRIBUTING.md has the rules."""
import re
import shlex
import shutil

import pytest

from harness import ROOT
from installation import commands
from manual import PAGES, anchors, blocks, code_spans, links, name_of, prose
from nodes import node_for_anyone

NOT_RUN = "not run: "
EXCERPT_WORD = re.compile(r"\w+\.c:\d+|[A-Za-z_]{3,}")  # no numbers, nor units that vary with them
UNDESCRIBED_OPTIONS = {"--no-pager", "--help", "--describe", "--complete", "--build-options"}
OTHERS_OPTIONS = {"--threads", "--perf-basic-prof", "--interpreted-frames-native-stack",
                  "--jitless", "--require", "--snapshot-blob", "--cap-add", "--cpu-prof"}

# A command that attaches, and names no end, is sent the user's Ctrl-C once it measures.
CTRL_C = """
interrupt() {
    until [[ $(readlink /proc/$1/fd/*) == *perf_event* ]]; do sleep 1 && kill -0 $1 || return; done
    sleep 3
    kill -INT $1
}
uncork() (
    self=$BASHPID
    [[ " $* " != *" -p "* || " $* " == *" -- "* ]] || interrupt $self &
    exec uncork "$@"
)
"""

ALL_BLOCKS = [block for page in PAGES for block in blocks(page)]
every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def is_run(block):
    return block.language == "sh" and not block.remark


def needs_root(block):
    return "sudo " in block.text


def is_for_a_user(block):
    return is_run(block) and not needs_root(block)


def each_block(condition):
    return pytest.mark.parametrize("block", [*filter(condition, ALL_BLOCKS)],
                                   ids=lambda block: block.place)


def uncork_commands(text):
    """The words of each, without those of the command that it would start."""
    text = re.sub(r"\$\(.*?\)|\$\w+", "1", text.replace("\\\n", ""))
    for line in re.findall(r"\buncork (?!&&)([^|;#\n]*)", re.sub(r"(?m) #.*", "", text)):
        yield shlex.split(line.split(" -- ")[0])


def furnish(user, program):
    for folder in "examples", "include":
        shutil.copytree(ROOT / folder, user.folder / folder)
    split = program("examples/known_split.c")
    (user.folder / "bin").mkdir()
    scripts = {"program": f"exec {split} 5", "old": f"exec {split} 1", "new": f"exec {split} 8",
               "bin/sleep": "exec /bin/sleep $1e-1", "bin/sudo": 'exec "$@"'}
    for name, script in scripts.items():
        (user.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (user.folder / name).chmod(0o755)
    user.environment["PATH"] = f"{user.folder}/bin:{user.environment['PATH']}"


def run(user, program, block):
    """Returns all that the block printed."""
    script = f"set -eu\n{block.text}[[ -z ${{!-}} ]] || wait $!"
    running = "$pid" in script and user.start(program("examples/known_split.c"), 10 ** 6)
    if running:
        script = f"pid={running.pid}{CTRL_C}{script}"
    done = user.shell(script, status=None, timeout=300)
    assert done.returncode == 0, f"{block.place}\n{done.stderr}"
    if running:
        running.kill()
    return done.stdout + done.stderr


def check_excerpt(excerpt, output):
    printed = [set(EXCERPT_WORD.findall(line)) for line in output.splitlines()]
    for line in excerpt.text.splitlines():
        words = set(EXCERPT_WORD.findall(line))
        assert any(words <= each for each in printed), f"{excerpt.place}: {line}\n{output}"


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(is_for_a_user, blocks(page)))],
                         ids=name_of)
def test_a_user_can_follow_the_page(user, program, scratch, page):
    furnish(user, program)
    if page.name == "node.md":  # Debian 12's is too old
        (user.folder / "bin/node").symlink_to(node_for_anyone(scratch))
    output = ""
    for block in blocks(page):
        if is_for_a_user(block):
            output = run(user, program, block)
        elif block.language == "text" and page.parent.name == "guides":
            check_excerpt(block, output)


@each_block(lambda block: is_run(block) and needs_root(block))
def test_root_can_run_the_block(tracing_root, program, block):
    for line in block.text.splitlines():
        if re.search(r"uncork (record|profile|top|trace) (?!-i )", line):
            assert " -- " in line and not re.search(r" (-[aCGu]|--(all-cpus|cpu|cgroup|uid))\b",
                                                    line), "it would sample others' programs"
    furnish(tracing_root, program)
    run(tracing_root, program, block)


@each_block(lambda block: block.language in ("sh", "ini") and not is_run(block))
def test_the_options_of_a_block_that_is_not_run(user, block):
    for words in uncork_commands(block.text):
        user.uncork(*words, "--help")
    if block.language == "sh":
        assert block.remark.startswith(NOT_RUN)


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {path for path, _ in links(readme)} <= {readme}


@every_page
def test_the_targets_files_and_options_that_it_names_exist(page):
    spans = code_spans(prose(page))
    scripts = [block.text for block in blocks(page) if block.language == "sh"]
    code = re.sub(r"(?m) #.*", "", "\n".join(spans + scripts))
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"\bmake ([a-z][\w-]*)", code)) <= set(targets)

    for path in re.findall(r"(?<![\w/])(?:examples|packaging|scripts|src|tests)/[\w./-]+", code):
        assert (ROOT / path).exists()

    if page.name != "perf.md":  # which test_coming_from_perf.py checks
        ours = "|".join(["uncork", "-.*", *(command["name"] for command in commands())])
        named = {option for span in spans if re.fullmatch(ours, span.split()[0])
                 for option in re.findall(r"--[\w-]+", span)}
        known = {f"--{prefix}{option['name']}" for command in commands()
                 for option in command["options"] for prefix in ["", "no-" * option["negatable"]]}
        assert not named - known - UNDESCRIBED_OPTIONS - OTHERS_OPTIONS

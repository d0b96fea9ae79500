"""Each way in which uncork uses threads, for ThreadSanitizer to watch: see make test-threads."""
import re

import pytest

from harness import BUILD, ROOT
from recordings import folded, samples_in
from skips import run_by

pytestmark = pytest.mark.skipif("threads" not in BUILD.name, reason=run_by("test-threads"))


@pytest.fixture
def service(program):
    return program("tests/programs/service.c", f"-I{ROOT}/include")


def run(user, command, status=0):
    """Also starts the threads that only large machines and files get."""
    done = user.shell(command, env={"UNCORK_THREADS": "4"}, status=status)
    assert "ThreadSanitizer" not in done.stderr
    return done


def test_the_sanitizer_is_watching(user, tools):
    assert "__tsan_write8" in user.run("nm", tools / "uncork").stdout


@pytest.mark.parametrize("flags", [
    "", "-z", "--no-unwind", "--off-cpu", "--overwrite", "-o - >perf.data", "-m 8",
    "-e cpu-clock,faults --switch-events", "--switch-output=50ms", "--switch-output=20K -z",
    "--flight 1s", "--flight 1s --off-cpu --trigger 'request>1ms'"])
def test_recording(anyone, service, flags):
    work = f"{service} steady 100 requests 20 snapshot 2 steady 100"
    run(anyone, f"uncork record -F 4000 {flags} sh -c '{work} & {work}; wait'")
    inputs = " ".join(f"-i {path.name}" for path in anyone.folder.glob("perf.data*"))
    assert "steady" in run(anyone, f"uncork export {inputs}").stdout


def test_attaching_until_interrupted(anyone, service):
    target = anyone.start(service, "steady", 120000)
    interrupt = "sleep 0.5; kill -INT $PPID; exec sleep 60"
    run(anyone, f"uncork record -p {target.pid} -- sh -c '{interrupt}'", status=None)
    assert samples_in(folded(anyone), "steady")


def test_commands_to_a_recorder(user, service):
    orders = "; ".join(f"echo {order} >ctl; read -r _ <ack; {service} steady 30"
                       for order in ["disable", "enable", "snapshot"] * 3)
    run(user, "mkfifo ctl ack && "
        f"uncork record --switch-output --control fifo:ctl,ack bash -c '{orders}'")
    assert len(list(user.folder.glob("perf.data.*"))) == 4


def test_generated_code(user, program):
    run(user, f"uncork record {program('tests/programs/stacks/jit.c', '-w')} dump")
    assert samples_in(folded(user), "second")


def test_a_recorder_that_cannot_write(user, service):
    done = run(user, f"prlimit --fsize=20000 uncork record -F 4000 {service} steady 1000", 125)
    assert "File too large" in done.stderr


def test_stacks_are_filed_beside_their_unwinding(user, service):
    run(user, f"uncork record -F 10000 --no-unwind {service} steady 1000")
    assert "steady" in run(user, "uncork export").stdout


def test_top(anyone, service):
    assert "steady" in run(anyone, f"uncork top --stdio -d 0.2 -- {service} steady 1000").stdout


def test_live_trace(tracing_root):
    done = run(tracing_root, "uncork trace dd if=/dev/zero of=/dev/null count=2000 2>&1")
    assert re.search(r"write\(", done.stdout) and "ThreadSanitizer" not in done.stdout


@pytest.mark.parametrize("view", ["report --stdio", "script", "export"])
def test_kernel_names_load_beside_the_reading(root, view):
    run(root, "uncork record --no-embed dd if=/dev/zero of=/dev/null count=200000")
    assert "read" in run(root, f"uncork {view}").stdout

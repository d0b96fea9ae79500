"""The share of whole stacks in Debian's own builds of real programs under load. All is recorded
without flags."""
import contextlib
import os
import pathlib
import re
import shutil
import socket
import subprocess
import time
from typing import Iterator

from harness import ROOT, Bench, Command, Figure, Skip, benchmark

SECONDS = 5
AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
QUERY = """CREATE TABLE t AS WITH RECURSIVE n(i) AS
    (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2e6)
    SELECT i, hex(randomblob(8)) AS name FROM n; CREATE INDEX by_name ON t(name);
    SELECT count(*) FROM (SELECT substr(name, 1, 4), sum(i) FROM t GROUP BY 1)"""
NGINX = """daemon off; pid nginx.pid; events {}
    http { access_log off; gzip on; gzip_types *; client_body_temp_path .; proxy_temp_path .;
           fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
           server { listen 127.0.0.1:PORT; root .; } }"""


def find(name: str, *folders: pathlib.Path) -> str:
    path = shutil.which(name, path=":".join([*map(str, folders), "/usr/bin:/usr/sbin"]))
    if not path:
        raise Skip(f"{name} is not installed")
    return path


def share(bench: Bench, pattern: str) -> tuple[float, str]:
    lines = bench.output([bench.uncork, "export", "--samples-only"]).splitlines()
    counts = [(bool(re.search(pattern, line)), int(line.rpartition(" ")[2])) for line in lines]
    total = sum(count for _, count in counts)
    if os.environ.get("UNCORK_SHOW_DIFFERENCES"):
        print(bench.output([bench.uncork, "report", "--quality"]))
    return 100 * sum(count for found, count in counts if found) / total, f"{total} samples"


def whole_stacks(bench: Bench, title: str) -> Figure:
    cut, detail = share(bench, r";\[truncated\];")
    return Figure(f"whole stacks of {title}", 100 - cut, "%", at_least=99, detail=detail)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(bench: Bench, server: Command, port: int) -> Iterator[None]:
    """Records a server from its start, with all its children, until the block ends."""
    command = [str(word) for word in (bench.uncork, "record", "--", *server)]
    with subprocess.Popen(command, cwd=bench.folder, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as recorder:
        try:
            while recorder.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            yield
        finally:
            recorder.terminate()


@benchmark
def stacks_sqlite(bench: Bench) -> Iterator[Figure]:
    bench.output([bench.uncork, "record", "--", find("sqlite3"), ":memory:", QUERY])
    yield whole_stacks(bench, "sqlite3")


@benchmark
def stacks_postgresql(bench: Bench) -> Iterator[Figure]:
    versions = pathlib.Path("/usr/lib/postgresql").glob("*/bin")
    tools = pathlib.Path(find("postgres", *versions)).parent
    # It refuses to run as root.
    as_user = [] if os.geteuid() else AS_NOBODY
    bench.folder.chmod(0o777)
    bench.output([*as_user, tools / "initdb", "-N", "-U", "bench", "data"])
    port = free_port()
    client: Command = ["-h", "127.0.0.1", "-p", port, "-U", "bench"]
    with serving(bench, [*as_user, tools / "postgres", "-D", "data", "-p", port, "-k", "", "-F"],
                 port):
        bench.output([tools / "pg_isready", *client, "-d", "postgres", "-t", 30])
        bench.output([tools / "pgbench", *client, "-i", "postgres"])
        bench.output([tools / "pgbench", *client, "-c", 4, "-T", SECONDS, "postgres"])
    yield whole_stacks(bench, "PostgreSQL")


@benchmark
def stacks_redis(bench: Bench) -> Iterator[Figure]:
    port, load = free_port(), find("redis-benchmark")
    with serving(bench, [find("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""],
                 port):
        bench.output([load, "-p", port, "-q", "-n", 100_000, "-P", 8, "-r", 100_000,
                      "-t", "set,get,incr,lpush,sadd,hset,zadd,lrange_100"])
    yield whole_stacks(bench, "Redis")


@benchmark
def stacks_nginx(bench: Bench) -> Iterator[Figure]:
    port, load = free_port(), find("wrk")
    bench.folder.chmod(0o755)
    (bench.folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    shutil.copy(ROOT / "LICENSE", bench.folder / "index.html")
    with serving(bench, [find("nginx"), "-p", bench.folder, "-c", "nginx.conf", "-e", "stderr"],
                 port):
        bench.output([load, "-t", 1, "-d", SECONDS, "-H", "Accept-Encoding: gzip",
                      f"http://127.0.0.1:{port}/"])
    yield whole_stacks(bench, "nginx")


@benchmark
def stacks_ffmpeg(bench: Bench) -> Iterator[Figure]:
    ffmpeg: Command = [bench.uncork, "record", "-f", "--", find("ffmpeg")]
    bench.output([*ffmpeg, "-f", "lavfi", "-i", "testsrc2=size=1280x720:duration=10",
                  "-c:v", "libx264", "video.mp4"])
    yield whole_stacks(bench, "ffmpeg, encoding with x264")
    bench.output([*ffmpeg, "-stream_loop", 1, "-i", "video.mp4", "-s", "640x360", "-c:v", "mpeg4",
                  "-f", "null", "-"])
    yield whole_stacks(bench, "ffmpeg, decoding and scaling")

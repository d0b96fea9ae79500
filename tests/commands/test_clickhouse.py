"""A fleet's profiles through two real ClickHouse servers, with the files that ship."""
import contextlib
import re
import shutil
import socket

import pytest

from harness import ROOT, wait_until
from views import folded, record_split

EXAMPLE = ROOT / "examples/clickhouse"
FOLDED_QUERY = (EXAMPLE / "folded.sql").read_text()


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(count)]


def ask(user, port, query, **options):
    return user.run("clickhouse-client", "--host", "127.0.0.1", "--port", port, "--multiquery",
                    "--query", query, **options)


@pytest.fixture
def ports(user):
    if not all(shutil.which(f"clickhouse-{part}", path=user.environment["PATH"])
               for part in ("server", "client")):
        pytest.skip("needs clickhouse-server and clickhouse-client")
    ports = free_ports(2)
    config = (EXAMPLE / "config.xml").read_text()
    shard = re.search("<shard>.*</shard>", config)[0]
    config = config.replace(shard, "".join(shard.replace("9000", str(port)) for port in ports))
    servers = []
    for port in ports:
        user.run("mkdir", port)
        folder = user.folder / str(port)
        (folder / "config.xml").write_text(config.replace(">9000<", f">{port}<"))
        servers.append(user.start("clickhouse-server", "--config-file=config.xml", cwd=folder))
    for port, server in zip(ports, servers):
        wait_until(lambda: server.poll() is not None
                   or ask(user, port, "SELECT 1", status=None).returncode == 0, timeout=60)
        assert server.poll() is None, server.communicate()
        ask(user, port, (EXAMPLE / "schema.sql").read_text())
    return ports


def test_two_servers_give_the_stacks_of_two_files(user, program, ports):
    for port, name in zip(ports, ("web1", "web2")):
        record_split(user, program, name, flags=["-O1"] * (name == "web2"))
        rows = user.uncork("export", "-i", name, "--format", "jsonl", "--label", f"host={name}",
                           "--label", f"release=of {name}").stdout
        ask(user, port, "INSERT INTO samples_local FORMAT JSONEachRow", input=rows)
        assert ask(user, port, "SELECT DISTINCT host FROM samples_local").stdout == f"{name}\n"

    for port in ports:
        assert folded(user, input=ask(user, port, FOLDED_QUERY).stdout) == \
            folded(user, "-i", "web1", "-i", "web2")
    one = re.sub("(?m)^WHERE .*", "WHERE has(labels, 'release=of web2') AND "
                 "time BETWEEN 1e6 * (toUInt32(now()) - 600) AND 1e6 * (toUInt32(now()) + 2)",
                 FOLDED_QUERY)
    assert folded(user, input=ask(user, ports[0], one).stdout) == folded(user, "-i", "web2")

    odd = "f<'a, \"b\\\">;é 3\n"
    rows = user.uncork("export", "--format", "jsonl", input=odd).stdout
    ask(user, ports[1], "INSERT INTO samples_local FORMAT JSONEachRow", input=rows)
    query = re.sub("(?m)^WHERE .*", "WHERE event = 'samples'", FOLDED_QUERY)
    assert user.uncork("export", input=ask(user, ports[0], query).stdout).stdout == odd

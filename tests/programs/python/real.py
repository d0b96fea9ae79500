"""Work for numpy and for an asyncio server, for pytest to run while it is profiled."""
import asyncio
import json
import time

import numpy


def test_numpy():
    numbers = numpy.random.default_rng(1).random(100000)
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        numpy.sort(numbers)


def render(request):
    return json.dumps([{"id": number, "for": request} for number in range(2000)])


async def handle(reader, writer):
    while request := await reader.readline():
        writer.write(f"{len(render(request.decode()))}\n".encode())
    writer.close()


async def serve_and_ask(path):
    async with await asyncio.start_unix_server(handle, path):
        reader, writer = await asyncio.open_unix_connection(path)
        end = time.thread_time() + 0.15
        while time.thread_time() < end:
            writer.write(b"rows\n")
            assert int(await reader.readline()) > 0
        writer.close()


def test_server():
    asyncio.run(serve_and_ask("server.socket"))

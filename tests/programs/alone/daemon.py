"""Leaves a daemon, which notes its signals until the test lets it go."""
import os
import signal
import time

got = []
for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT:
    signal.signal(number, lambda number, _: got.append(number))
if os.fork():
    os._exit(0)
os.setsid()
os.closerange(0, 3)
deadline = time.monotonic() + 60
while not os.path.exists("may-end") and time.monotonic() < deadline:
    time.sleep(0.01)
with open("signals", "w") as file:
    print(got, file=file)
open("done", "w").close()

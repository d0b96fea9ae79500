"""Four threads queue at a lock that is held across a sleep, beside pools that have no work."""
import concurrent.futures
import queue
import threading
import time

LOCK = threading.Lock()
WORK = queue.Queue()


def contends(_):
    with LOCK:
        time.sleep(0.02)


def awaits_work():
    WORK.get()


for _ in range(4):
    threading.Thread(target=awaits_work, daemon=True).start()
with concurrent.futures.ThreadPoolExecutor(4) as idle:
    list(idle.map(time.sleep, [0.002] * 4))
    with concurrent.futures.ThreadPoolExecutor(4) as busy:
        list(busy.map(contends, range(16)))

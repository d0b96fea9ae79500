"""Sleeps in one function, and then has two threads compete for the GIL in another."""
import threading
import time


def naps():
    for _ in range(5):
        time.sleep(0.04)


def competes():
    end = time.thread_time() + 0.1
    while time.thread_time() < end:
        for _ in range(20000):
            pass


naps()
threads = [threading.Thread(target=competes) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    while thread.is_alive():
        thread.join(0.04)

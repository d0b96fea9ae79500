"""Reads from its terminal, and takes Ctrl-C and the quit key as commands."""
import os
import signal
import termios

keys = {signal.SIGINT, signal.SIGQUIT}
signal.pthread_sigmask(signal.SIG_BLOCK, keys | {signal.SIGTERM, signal.SIGHUP})
seen = [os.tcgetpgrp(0) == os.getpgrp(), termios.tcgetattr(0), input("name? ")]
for prompt in "first key?", "second key?":
    print(prompt, flush=True)
    seen.append(signal.sigwait(keys))
seen += [input("more? "), signal.sigpending()]
with open("seen", "w") as file:
    print(seen, file=file)
raise SystemExit(8)

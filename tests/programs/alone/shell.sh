#!/bin/sh
# Shows what it has inherited, and signals its own process group.
echo $$ >>"$PIDS"
trap 'echo "got USR1"' USR1
grep -E '^(Umask|Cpus_allowed:|NoNewPrivs|TracerPid)' /proc/self/status
cat /proc/self/limits /proc/self/personality /proc/self/timerslack_ns /proc/self/oom_score_adj
cut -d' ' -f18,19,40,41 /proc/self/stat
env --list-signal-handling true 2>&1
ls /proc/self/fd
env | grep -v '^UNCORK_CHANNEL=' | sort
kill -USR1 0
cat
echo "to standard error" >&2
echo made >made
exit 3

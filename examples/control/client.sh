#!/usr/bin/env bash
# Runs a command three times, and has only the second run measured.
# Usage: client.sh text CTL ACK COMMAND... | bytes CTL ACK COMMAND... | socket PATH COMMAND...
# client.c shows how to start uncork for each. The socket needs socat.
set -euo pipefail

# The shell's read drops the NUL that ends each answer.
text_resume() { echo enable >&"$control" && read -r answer <&"$ack" && [[ $answer == ack ]]; }
text_pause() { echo disable >&"$control" && read -r answer <&"$ack" && [[ $answer == ack ]]; }

bytes_resume() { printf r >&"$control" && read -rN1 answer <&"$ack" && [[ $answer == a ]]; }
bytes_pause() { printf p >&"$control" && read -rN1 answer <&"$ack" && [[ $answer == a ]]; }

# A pid is four bytes, here with the lowest first.
socket_resume() {
    coproc socat -t 0 - UNIX-CONNECT:"$path"
    exec {control}>&"${COPROC[1]}" {ack}<&"${COPROC[0]}"
    printf -v pid '\\x%02x' $(($$ & 255)) $(($$ >> 8 & 255)) $(($$ >> 16 & 255)) $(($$ >> 24))
    printf %b "$pid" >&"$control"
    read -r uncork < <(od -An -td4 -N4 <&"$ack")
}
# uncork closes the connection once the counters have stopped.
socket_pause() { kill -INT "$uncork" && ! read -r <&"$ack"; }

protocol=$1
if [[ $protocol == socket ]]; then
    path=$2
    shift 2
else
    exec {control}>"$2" {ack}<"$3"
    shift 3
fi

"$@"
"${protocol}_resume"
"$@"
"${protocol}_pause"
"$@"

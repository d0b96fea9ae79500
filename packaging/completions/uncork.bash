# shellcheck shell=bash
# Completion for uncork, which itself says what fits: see src/cli/completion.h.

_uncork() {
    # shellcheck disable=SC2034 # bash-completion sets it
    local cur prev words cword
    _init_completion -n =: || return

    local program=${words[0]/#\~\//$HOME/} answer=()
    mapfile -t answer < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
    local kind=${answer[0]%%$'\t'*} start=${answer[0]#*$'\t'} whole=$cur
    [[ $kind == command ]] || cur=${cur:${#start}}

    case $kind in
    command)
        # COMP_WORDS is also split at each = and :, so the workload lies further on there.
        local before at=0
        printf -v before %s "${words[@]:0:start+1}"
        while [[ $before ]] && ((at < COMP_CWORD)); do
            before=${before#"${COMP_WORDS[at++]}"}
        done
        _command_offset "$at"
        return
        ;;
    words)
        COMPREPLY=("${answer[@]:1}")
        COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
        ;;
    files) _filedir ;;
    folders) _filedir -d ;;
    processes) _pids ;;
    users) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    esac

    # bash replaces only what follows the last = or :.
    local kept=${whole%"${whole##*[=:]}"}
    COMPREPLY=("${COMPREPLY[@]/#/"$start"}")
    COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -F _uncork uncork

# uncork itself says what fits: see src/cli/completion.h.

function __uncork_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    command --query $program; or return
    set -l answer ($program --complete $words[2..] "$word" 2>/dev/null); or return
    set -l heading (string split \t -- $answer[1])
    set -l start $heading[2]
    set -l typed (string sub --start (math (string length -- $start) + 1) -- "$word")

    set -l candidates
    switch $heading[1]
        case command
            set -l workload (string escape -- $words[(math $start + 2)..]) "$word"
            complete --do-complete "$workload"
            return
        case words
            set candidates $answer[2..]
        case files
            # For a command that it does not know, fish offers files.
            set candidates (complete --do-complete "__uncork_unknown $typed")
        case folders
            set candidates (__fish_complete_directories "$typed")
        case processes
            set candidates (__fish_complete_pids)
        case users
            set candidates (__fish_complete_users)
    end
    string join \n -- "$start"$candidates
end

complete --command uncork --no-files --arguments '(__uncork_complete)'

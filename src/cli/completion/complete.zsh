# Completes for the command whose function is named, or for the subcommand in the next word.
_tare_descend() {
    if (( CURRENT > 2 && $+functions[$1-$words[2]--arguments] )); then
        local below=$1-$words[2]
        local curcontext=${curcontext%:*:*}:${below#_}:
        shift words
        (( CURRENT-- ))
        _tare_descend $below
    else
        $1--arguments
    fi
}

# _tare_offer ACTION [NAME[:HELP]]...
_tare_offer() {
    local action=$1 result=1
    shift
    local -a choices=("$@")
    _describe -t choices choice choices && result=0
    # A file may start as one of the words does.
    if [[ $action != : && result -ne 0 || $action == _files && -n $PREFIX ]]; then
        $action && result=0
    fi
    return result
}

_tare_program() {
    if (( CURRENT > 1 )) && [[ $words[1] == -- ]]; then
        shift words
        (( CURRENT-- ))
    fi
    _normal
}

_tare() {
    _tare_descend _tare
}

# It is either loaded from a folder of fpath, or read with `source`.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _tare "$@"
else
    compdef _tare tare
fi

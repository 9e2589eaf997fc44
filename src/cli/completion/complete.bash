# shellcheck shell=bash
# Completion of tare for bash 4.2 and newer. With the package bash-completion, the command after --
# gets its own completion too.

# The tables at the end of this file, by command as in 'tare bench history':
declare -gA _tare_operands=() # their kind, and the words that the first can be
declare -gA _tare_options=()
# And by command and option:
declare -gA _tare_values=()  # how many words follow, their kind, and what the first can be
declare -gA _tare_letters=() # the long name

# Sets `typed` to the words up to the cursor, and `places` to where each starts in COMP_WORDS, in
# which bash has split them at = and : too.
_tare_join_words() {
    local rest=${COMP_LINE:0:COMP_POINT} piece i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then
            typed+=('')
            places+=("$i")
        fi
        rest=${rest#"${rest%%[![:space:]]*}"}
        piece=${rest:0:${#COMP_WORDS[i]}}
        typed[${#typed[@]} - 1]+=$piece
        rest=${rest:${#piece}}
    done
}

_tare_add() {
    local match
    while IFS= read -r match; do
        COMPREPLY+=("$match")
    done < <(compgen "$@")
}

# _tare_offer TEXT KIND [WORD...]
_tare_offer() {
    local text=$1 kind=$2 before=''
    shift 2
    [[ $kind != list || $text != *,* ]] || before=${text%,*},
    # Where bash does not split at = or :, what it replaces starts before the text.
    [[ $replaced != *?"$text" ]] || before=${replaced%"$text"}$before
    [[ $kind != list ]] || text=${text##*,}
    _tare_add -P "$before" -W "$*" -- "$text"
    case $kind in
    file)
        if ((${#COMPREPLY[@]} == 0)); then
            compopt -o default
        elif [[ $text ]]; then
            compopt -o filenames
            _tare_add -f -- "$text"
        fi
        ;;
    folder) compopt -o dirnames ;;
    pid)
        local pids=(/proc/[0-9]*)
        _tare_add -P "$before" -W "${pids[*]#/proc/}" -- "$text"
        ;;
    command)
        ((${#COMPREPLY[@]} == 0)) || return 0
        compopt -o default
        [[ -z $text || $text == */* ]] || _tare_add -c -- "$text"
        ;;
    esac 2>/dev/null
}

# _tare_program INDEX: the words from that one on are another program's.
_tare_program() {
    if declare -F _comp_command_offset >/dev/null; then
        _comp_command_offset "${places[$1]}"
    elif declare -F _command_offset >/dev/null; then
        _command_offset "${places[$1]}"
    elif (($1 == last)); then
        _tare_offer "$current" command
    else
        _tare_offer "$current" file
    fi
}

# Sets `value` to the row of _tare_values for an option, which may be the last of several letters.
_tare_look_up() {
    local option=$1 i
    for ((i = 1; i < ${#1}; i++)); do
        [[ $option != --* ]] || break
        option=${_tare_letters["$command -${1:i:1}"]-}
    done
    read -ra value <<<"${_tare_values["$command $option"]-0 text}"
    [[ $1 == --* ]] || ((i == ${#1})) || value[0]=0 # the value is attached
}

_tare() {
    local IFS=$' \t\n' typed=() places=()
    _tare_join_words
    local last=$((${#typed[@]} - 1))
    local current=${typed[last]} replaced=${2-} command=tare value=(0 text)
    local operands=0 options_ended='' first=() word at
    COMPREPLY=()
    for ((at = 1; at < last; at++)); do
        word=${typed[at]}
        if [[ ! $options_ended && $word == -- ]]; then
            options_ended=yes
        elif [[ ! $options_ended && $word == -?* ]]; then
            _tare_look_up "$word"
            if ((at + value[0] >= last)); then
                ((at + 1 < last)) || _tare_offer "$current" "${value[@]:1}"
                return 0
            fi
            at=$((at + value[0]))
        elif ((operands == 0)) && [[ ${_tare_operands["$command $word"]-} ]]; then
            command+=" $word"
        elif [[ ${_tare_operands[$command]} == program* ]]; then
            _tare_program "$at"
            return
        else
            operands=$((operands + 1))
        fi
    done

    read -ra first <<<"${_tare_operands[$command]}"
    if [[ ! $options_ended && $current == --*=* ]]; then
        _tare_look_up "${current%%=*}"
        _tare_offer "${current#*=}" "${value[@]:1}"
    elif [[ ! $options_ended && $current == -* ]]; then
        _tare_add -W "${_tare_options[$command]}" -- "$current"
    elif [[ ${first[0]} == program ]]; then
        _tare_program "$last"
    elif ((operands == 0)); then
        _tare_offer "$current" "${first[@]}"
    else
        _tare_offer "$current" "${first[0]}"
    fi
}

complete -F _tare tare

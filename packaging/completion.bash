# shellcheck shell=bash
# Completion for shaderctl and shaderd. Commands, options and passes come from the programs' own
# help, so they are never out of date.

_shaderd_offer() { # WORDS [PREFIX]
    mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "${current#"${2-}"}")
}

_shaderd_offer_in_list() { # WORDS
    _shaderd_offer "$1" "${current%"${current##*,}"}"
}

_shaderd_options() { # COMMAND...
    "$@" --help 2>/dev/null | sed -En 's/^  (-., |    )(--[a-z-]+).*/\2/p'
}

_shaderd_words() { # PROGRAM OPTION
    "$1" compile --help | sed -En "/^The words for $2:/,/^\$/s/^  ([a-z-]+): .*/\1/p"
}

_shaderd_complete() {
    local program=$1 current=$2 previous=$3 command='' word
    # Bash makes a word of the = in --emit=spirv.
    [[ $current == = ]] && current=
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()

    case $previous in
    --emit) _shaderd_offer "$(_shaderd_words "$program" --emit)" ;;
    --lower | --disable-pass) _shaderd_offer_in_list "$(_shaderd_words "$program" "$previous")" ;;
    --target-env) _shaderd_offer "$(echo vulkan1.{0..4} opengl4.5)" ;;
    --socket) return ;;
    esac
    ((${#COMPREPLY[@]})) && return

    if [[ $program == *shaderctl ]]; then
        local commands
        commands=$("$program" --help | sed -En 's/^  ([a-z]+) .*/\1/p')
        for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
            [[ ! $command && $'\n'$commands$'\n' == *$'\n'"$word"$'\n'* ]] && command=$word
        done
    fi

    if [[ $current == -* || ($program != *shaderctl && $previous != -*) ]]; then
        _shaderd_offer "$(_shaderd_options "$program" ${command:+"$command"})"
    elif [[ ! $command ]]; then
        _shaderd_offer "${commands-}"
    elif [[ $command == run && $previous =~ ^(run|--|-O|--strict|--link|--strip|--no-optimize)$ ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    fi
}

# With nothing on offer, bash falls back to file names.
complete -o default -F _shaderd_complete shaderctl shaderd

_shaderd_complete_glslc() {
    local current=$2
    COMPREPLY=()
    [[ $current == -* ]] || return 0
    _shaderd_offer "$("$1" --help | grep -oE '(^  |, )--?[A-Za-z][A-Za-z0-9_-]*=?' | tr -d ' ,' |
        sed 's/^-DNAME$/-D/')"
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}
complete -o default -F _shaderd_complete_glslc shaderd-glslc

_shaderd_complete_opt() {
    local current=$2
    COMPREPLY=()
    [[ $current != -* ]] || _shaderd_offer "-O -Os $("$1" --help | grep -oE -- '--[a-z][a-z-]+')"
}
complete -o default -F _shaderd_complete_opt shaderd-opt

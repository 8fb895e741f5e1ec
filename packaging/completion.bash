# Completion for layerpipe, in bash, and in zsh after bashcompinit. It asks the program itself.

# The names of the operations and recipes.
_layerpipe_steps() {
    "$1" ops | sed -n 's/^\([a-z][^ ]*\)  *[^ ].*/\1/p'
}

# For `edit`: once a file is named, the steps, and the keys of the latest one.
_layerpipe_edit() {
    local program=$1 steps step= has_file= i
    steps=$(_layerpipe_steps "$program")
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ -e ${COMP_WORDS[i]} ]] && has_file=1
        [[ ${COMP_WORDS[i + 1]} != = ]] && grep -qxF -- "${COMP_WORDS[i]}" <<<"$steps" && step=${COMP_WORDS[i]}
    done
    [[ $has_file ]] && echo "$steps"
    [[ $step ]] && "$program" ops "$step" | sed -n 's/^  \([a-z0-9_]*\) (.*/\1=/p; s/^It takes .* and gives .*\.$/layers=/p' |
        grep -vx "$("$program" ops "$step" | grep -q 'whole stack' && echo layers=)"
}

_layerpipe() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} words=
    local before=${COMP_WORDS[COMP_CWORD - 1]}
    if ((COMP_CWORD == 1)); then
        words=$("$program" --help | sed -n 's/^  \([a-z][a-z]*\)  *[A-Z].*/\1/p')
    elif [[ $word == -* ]]; then
        words=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p')
    elif [[ $before == --* ]]; then
        words=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null |
            awk -v option="$before" '$1 == option && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }')
    elif [[ $before == calibrate ]]; then
        words=$("$program" help calibrate | sed -n '1{s/.* //;s/|/ /g;p;}')
    elif [[ $before == ops ]]; then
        words=$(_layerpipe_steps "$program")
    elif [[ ${COMP_WORDS[1]} == edit && $before != -o && $before != = && $word != = ]]; then
        words=$(_layerpipe_edit "$program")
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}
complete -o default -F _layerpipe layerpipe

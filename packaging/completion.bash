# Completes hca-exporter and hcactl from their own --help, so a site's plugins are covered too.

_hca_exporter_commands() {
    sed -En -e "s/^Usage: hcactl ${*:2} ([a-z]+) .*/\1/p" -e '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p' \
        <<<"$1"
}

_hca_exporter_flags() {
    sed -En -e 's/^  --\[no-\](.*)/--\1\n--no-\1/p;t' -e 's/^  (--[^= ]+=?).*/\1/p' <<<"$1"
}

_hca_exporter() {
    local command=("$1") current=$2 help word
    COMPREPLY=()
    [[ $current != = && $3 != = ]] || return 0 # a flag's value: bash offers files
    help=$("${command[@]}" --help 2>/dev/null)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        _hca_exporter_commands "$help" "${command[@]:1}" | grep -qxFe "$word" || break
        command+=("$word")
        help=$("${command[@]}" --help 2>/dev/null)
    done
    local words
    if [[ $current == -* ]]; then
        words=$(_hca_exporter_flags "$help")
    else
        words=$(_hca_exporter_commands "$help" "${command[@]:1}")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _hca_exporter hca-exporter hcactl

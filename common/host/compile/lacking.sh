# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: telling what the executor lacks from a mistake in the source.

# stop_if_lacking SOURCE KIND TEXT: exits if one of the words in TEXT is in the table's rows of that kind.
stop_if_lacking() {
    local kind what pattern word
    while IFS=$'\t' read -r kind what pattern; do
        [[ $kind == "$2" ]] || continue
        word=$(grep -E -x -m1 "$pattern" <<<"$3") || continue
        [[ $kind != header ]] || word=${word##*include/}
        needs_gpu "$1 uses $what (${word##*cccl/}), which the host executor lacks"
    done <"$host/compile/gpu-only.tsv"
}

# The lines of preprocessed source that are the user's own.
own_lines() {
    HOST=$host awk '/^# [0-9]+ "/ { own = !/" .*3( 4)?$/ && !index($0, ENVIRON["HOST"]); next } own' "$1"
}

# The headers that were not found, and those that were: a real toolkit may be on the include path.
headers_seen() {
    sed -n -E "s/.*fatal error: '?([^:']+)(: No such file|' file not found).*/\1/p" "$work/log"
    sed -n -E 's/^# 1 "(.*)" 1.*/\1/p' "$work/whole.ii"
}

unknown_names() {
    grep -E 'error.*(not declared|not been declared|does not name|undeclared|unknown type|no template named|no member named)' "$work/log" |
        sed -E 's/; did you mean.*//; s/.*error: //' | tr -cs '_a-zA-Z0-9' '\n' || true
}

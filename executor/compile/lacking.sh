# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: telling what the executor lacks from a mistake in the source.

# lacking KIND WORDS: prints what the first of the words in the table's rows of that kind stands for, or fails.
lacking() {
    local kind what pattern word
    while IFS=$'\t' read -r kind what pattern; do
        [[ $kind == "$1" ]] || continue
        while IFS= read -r word; do
            [[ $kind != header || ! -f $word ]] || is_in_toolkit "$word" || continue # the user's own, of that name
            word=${word##*include/}
            echo "$what (${word##*cccl/})"
            return
        done < <(printf '%s\n' "$2" | grep -E -x "$pattern")
    done <"$host/compile/gpu-only.tsv"
    return 1
}

is_in_toolkit() {
    local path=$1
    while [[ $path == */* ]]; do
        path=${path%/*}
        [[ ! -f $path/cuda_runtime_api.h && ! -f $path/thrust/version.h ]] || return 0
    done
    return 1
}

uses_ptx() {
    local ptx='asm[_ ]*(_*volatile_*)? *\( *"[^;]*([a-z]\.[a-z]|\.reg|trap;|exit;)'
    [[ $(own_lines "$work/whole.ii" | tr '\n' ' ') =~ $ptx ]]
}

# The lines of preprocessed source that are the user's own.
own_lines() {
    HOST=$host/include/ awk '/^# [0-9]+ "/ { own = !/" .*3( 4)?$/ && !index($0, ENVIRON["HOST"]); next } own' "$1"
}

own_calls() { own_lines "$work/whole.ii" | grep -oE '[_a-zA-Z0-9]+ *\(' | tr -d ' (' || true; }

# The source, and those of its headers that are neither the system's nor ours.
own_files() { sed -n -E 's/^# 1 "([^<].*)"( 1)?$/\1/p' "$work/whole.ii" | grep -vF "$host/include/" | sort -u; }

# own_files_say PATTERN
own_files_say() {
    local file
    while IFS= read -r file; do
        grep -qsE "$1" -- "$file" && return
    done < <(own_files)
    return 1
}

# Windows' editors and PowerShell's > write such files, and GCC complains of each character.
stop_if_wide() {
    local file bits files
    files=$(printf '%s\n' "$1" && own_files && sed -n -E "s/.*byte order mark detected in '(.*)'.*/\1/p" "$work/log") || true
    while IFS= read -r file; do
        case $(od -An -N4 -tx1 -- "$file" 2>/dev/null) in
            ' ff fe 00 00' | ' 00 00 fe ff') bits=32 ;;
            ' ff fe'* | ' fe ff'* | ' '??' 00 '??' 00' | ' 00 '??' 00 '??) bits=16 ;;
            *) continue ;;
        esac
        die "$file is saved as UTF-$bits, which compilers do not read: save it as UTF-8"
    done <<<"$files"
}

missing_headers() { sed -n -E "s/.*fatal error: '?([^:']+)(: No such file|' file not found).*/\1/p" "$1"; }

# The headers that were not found, and those that were: a real toolkit may be on the include path.
# Left out are ours, and those that Thrust and cuRAND include for themselves.
headers_seen() {
    missing_headers "$work/log"
    HOST=$host/include/ awk -F '"' '/^# [0-9]+ "/ {
        if ($3 ~ /^ 1/ && !is_in_library && !index($2, ENVIRON["HOST"])) print $2
        is_in_library = $3 ~ /3/ && $2 ~ /\/(thrust\/|cuda\/(std\/|__|[a-z_]+$)|curand[^\/]*$)/
    }' "$work/whole.ii"
}

unknown_names() {
    grep -E 'error.*(not declared|not been declared|does not name|undeclared|unknown type|no template named|no member named)' "$work/log" |
        sed -E 's/; did you mean.*//; s/.*error: //' | tr -cs '_a-zA-Z0-9' '\n' || true
}

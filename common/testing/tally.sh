# shellcheck shell=bash
# Adds up test results. Source it, call `step`, `check` and `skip`, and end with `finish`.

passed=0 failed=0 skipped=0

tally_line='^[0-9]+ passed, [0-9]+ failed(, [0-9]+ skipped)?$'

# read_tally OUTPUT STATUS [optional] sets good, bad and left_out from the last tally line of a command. A bad
# status is a failure whatever the line says, and so is a missing line, unless it is optional: then the
# command counts as one test.
read_tally() {
    local line
    line=$(grep -E "$tally_line" <<<"$1" | tail -n 1) || true
    read -r good _ bad _ left_out _ <<<"${line:-$(($2 == 0 && $# == 3)) passed, 0 failed}"
    left_out=${left_out:-0}
    if [[ $2 != 0 || -z $line${3:-} ]] && ((bad == 0)); then bad=1; fi
}

# step LABEL COMMAND...: COMMAND ends with a tally line. The rest of its output is shown only if it fails, or
# with V=1; lines that say what was skipped are always shown.
step() {
    local output status=0 good bad left_out
    output=$("${@:2}" 2>&1) || status=$?
    read_tally "$output" "$status"
    if ((bad > 0)) || [[ -n ${V:-} ]]; then printf '%s\n' "$output"; fi
    report "$1" "$good" "$bad" "$left_out"
    if ((bad == 0)); then grep '^skip ' <<<"$output" | sed 's/^/       /' || true; fi
}

# check LABEL COMMAND...: one test, which passes if COMMAND does. Returns COMMAND's verdict.
check() {
    local output
    if output=$("${@:2}" 2>&1); then
        report "$1" 1 0 0
    else
        printf '%s\n' "$output"
        report "$1" 0 1 0
        return 1
    fi
}

# skip LABEL REASON
skip() {
    printf 'skip %s: %s\n' "$1" "$2"
    skipped=$((skipped + 1))
}

report() {
    local verdict=ok
    if (($3 > 0)); then verdict=FAIL; elif (($2 == 0)); then verdict=skip; fi
    local total=$(($2 + $3 + $4))
    if ((total > 1)); then printf '%-4s %s (%d of %d)\n' "$verdict" "$1" "$2" "$total"; else printf '%-4s %s\n' "$verdict" "$1"; fi
    passed=$((passed + $2)) failed=$((failed + $3)) skipped=$((skipped + $4))
}

# The last command of a script, so that it gives the exit status.
finish() {
    local tail=
    if ((skipped > 0)); then tail=", $skipped skipped"; fi
    echo "$passed passed, $failed failed$tail"
    ((failed == 0))
}

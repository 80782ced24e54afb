# shellcheck shell=bash
# Adds up test results. Source it, call `step`, `check` and `skip`, and end with `finish`.

passed=0 failed=0 skipped=0

# step LABEL COMMAND...: COMMAND ends with "N passed, N failed[, N skipped]". The rest of its output is shown
# only if it fails, or with V=1; lines that say what was skipped are always shown.
step() {
    local label=$1 output status=0 counts=(0 0 0 0 0)
    output=$("${@:2}" 2>&1) || status=$?
    local summary
    summary=$(grep -E '^[0-9]+ passed, [0-9]+ failed(, [0-9]+ skipped)?$' <<<"$output" | tail -n 1) || true
    read -ra counts <<<"$summary"
    local good=${counts[0]:-0} bad=${counts[2]:-0} left_out=${counts[4]:-0}
    if [[ $status != 0 || -z $summary ]] && ((bad == 0)); then bad=1; fi
    if ((bad > 0)) || [[ -n ${V:-} ]]; then printf '%s\n' "$output"; fi
    report "$label" "$good" "$bad" "$left_out"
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

# group COMMAND...: like `step`, for a command that reports its own steps. Its output is shown as it comes.
group() {
    local log status counts
    log=$(mktemp)
    "$@" 2>&1 | tee "$log"
    status=${PIPESTATUS[0]}
    read -ra counts < <(grep -E '^[0-9]+ passed, [0-9]+ failed' "$log" | tail -n 1) || true
    rm -f "$log"
    local bad=${counts[2]:-0}
    if ((status != 0 && bad == 0)); then bad=1; fi
    passed=$((passed + ${counts[0]:-0})) failed=$((failed + bad)) skipped=$((skipped + ${counts[4]:-0}))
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

finish() {
    local tail=
    if ((skipped > 0)); then tail=", $skipped skipped"; fi
    echo "$passed passed, $failed failed$tail"
    exit $((failed > 0))
}

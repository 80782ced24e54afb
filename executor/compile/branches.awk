# Reads a source as preprocessed with __CUDA_ARCH__ and then without, and prints the latter with the GPU's branches:
#   a __device__ function or a kernel    gets the GPU's body
#   a __host__ __device__ function       gets  if (is_on_device()) the GPU's body, else its own
# Where that cannot be, or with branches=host, the host's branch stays, and says so when a kernel takes it.

END {
    for (n = 1; n <= tokens; n++) index_token(n, n >= first_token)
    find_functions(1, first_token - 1)
    gpu_functions = functions
    find_functions(first_token, tokens)
    for (f = 1; f <= gpu_functions; f++) if (!twin_of(body[f]) && has_assembly(f)) branches = "host"
    for (n = 1; n < first_token; n++) if (!(n in function_at) && is_only_on_its_side(n)) note_unmerged(n, n)
    for (f = 1; f <= gpu_functions; f++) merge(f)
    for (f = gpu_functions + 1; f <= functions; f++) finish(f)
    print_source()
}

function index_token(n, side) {
    seen[side, place(n), token[n]] = 1
    last_at[side, place(n)] = n
    if (token[n] != "{") return
    brace_name[n] = place(n) SUBSEP (++braces_at[side, place(n)])
    brace_named[side, brace_name[n]] = n
}

function twin_of(brace) { return brace_named[brace < first_token, brace_name[brace]] }

function is_only_on_its_side(n) {
    return !((n < first_token, place(n), token[n]) in seen) && token[n] !~ /^(__(host|device)__|inline)$/
}

function find_functions(n, end,    brace, i) {
    for (; n <= end; n++) {
        if (!(brace = body_after(n))) continue
        body[++functions] = brace
        head[functions] = declaration_start(n)
        for (i = head[functions]; i <= past(brace); i++) function_at[i] = functions
        n = past(brace)
    }
}

function has_word(f, pattern) { return has_token(head[f], body[f], pattern) }
function has_assembly(f) { return has_token(body[f], past(body[f]), "^(__)?asm(__)?$") }

function start_of(n) { return column[n] - length(token[n]) + 1 }

function text_of(from, to,    r, out) {
    if (row[from] == row[to]) return substr(lines[row[from]], start_of(from), column[to] - start_of(from) + 1)
    out = substr(lines[row[from]], start_of(from))
    for (r = row[from] + 1; r < row[to]; r++) out = out "\n" lines[r]
    return out "\n" substr(lines[r], 1, column[to])
}

function essence_of(brace,    s) {
    s = text_of(brace, past(brace))
    gsub(/\n# [0-9]+ "[^\n]*/, "", s)
    gsub(/[ \t\r\n]/, "", s)
    return s
}

function erase(from, to,    r, start, end) {
    for (r = row[from]; r <= row[to]; r++) {
        if (lines[r] ~ /^# [0-9]+ "/) continue
        start = r == row[from] ? start_of(from) : 1
        end = r == row[to] ? column[to] : length(lines[r])
        lines[r] = substr(lines[r], 1, start - 1) blanked(substr(lines[r], start, end - start + 1)) substr(lines[r], end + 1)
    }
}

# The first token of the range that the other side lacks, or 0.
function first_difference(from, to) {
    for (; from <= to; from++) if (is_only_on_its_side(from)) return from
    return 0
}

# Whether PTX in the range, or a call that only the GPU has, may keep threads in order.
function may_order(from, to) {
    if (text_of(from, to) ~ /[^_a-zA-Z](atom|red|bar|membar|barrier|fence)\.|\.(acquire|release|relaxed|volatile)/) return 1
    for (; from <= to; from++) if (is_only_on_its_side(from) && token[from] ~ /sync|fence|atomic/) return 1
    return 0
}

# A difference that belongs to no body is announced by every kernel.
function note_unmerged(from, to) {
    if (!unmerged && !(unmerged = first_difference(from, to))) unmerged = from
    if (may_order(from, to)) unmerged_may_order = 1
}

function announce(brace, n, lacks_order) {
    append(brace, line_mark(n) "::cuda_host::take_host_branch(" file_of[row[n]] ", " number_of[row[n]] ", " \
                  (lacks_order ? "true" : "false") ");" line_mark(brace))
}

function merge(f,    twin, end, n) {
    end = past(body[f])
    if (!(twin = twin_of(body[f]))) return add_function(f)
    if (essence_of(twin) == essence_of(body[f])) return
    if (has_word(f, "^constexpr$")) return note_unmerged(body[f], end)  # it may be evaluated before any kernel runs
    if (branches == "host" || has_assembly(f)) {
        if (!(n = first_difference(body[f], end)) && !(n = first_difference(twin, past(twin)))) n = twin
        return announce(twin, n, may_order(body[f], end))
    }
    if (has_word(f, "^__host__$")) {
        append(twin, " if (::cuda_host::is_on_device())" line_mark(body[f]) text_of(body[f], end) " else {" line_mark(twin))
        append(past(twin), " }")
    } else {
        append(twin, line_mark(body[f]) text_of(body[f] + 1, end - 1) line_mark(twin))
        if (past(twin) > twin + 1) erase(twin + 1, past(twin) - 1)
    }
}

# One that only the GPU's side has goes after the last line that both have.
function add_function(f,    n, addition) {
    for (n = head[f] - 1; n > 0 && !((1, place(n)) in last_at); n--) continue
    if (branches == "host") return note_unmerged(head[f], past(body[f]))
    addition = line_mark(head[f]) text_of(head[f], past(body[f]))
    if (n) append(last_at[1, place(n)], addition line_mark(n))
    else preface = preface addition line_mark(first_token)
}

function finish(f) {
    if (branches != "host" && !twin_of(body[f]) && !has_word(f, "^__host__$")) erase(head[f], past(body[f]))
    else if (unmerged && has_word(f, "^__global__$")) announce(body[f], unmerged, unmerged_may_order)
}

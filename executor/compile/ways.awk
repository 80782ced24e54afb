# Puts the marks of include/cuda_host/ways.h into device code, line for line. It writes to $NEEDS_FILE why:
# volatile, lanes (for __activemask and its kin), barriers (only a watched build's loops that may hold one) or nothing.
# Each mark_ function takes the first token of a piece, and returns its last.

END {
    needs = what_it_needs()
    print needs > ENVIRON["NEEDS_FILE"]
    if (needs == "nothing") exit
    only_barriers = needs == "barriers"
    may_wait["__syncthreads"] = may_wait["sync"] = 1
    for (n = 1; n <= tokens; n++) {
        if (!(body = body_after(n))) continue
        head = declaration_start(n)
        if (holds_barrier(body, past(body))) note_waiting_function(head, body)
        if (!has_token(head, body, "^const(expr|eval)$")) mark_function(body, token[n] == "__global__")
        n = past(body)
    }
    print_source()
}

function what_it_needs(    n, body, in_device_code_until, is_host_body) {
    for (n = 1; n <= tokens; n++) {
        if ((body = body_after(n)) && past(body) > in_device_code_until) in_device_code_until = past(body)
        if (token[n] ~ /^(__)?volatile(__)?$/ && token[n - 1] !~ /^(__)?asm(__)?$/) return "volatile"
        is_host_body = n > in_device_code_until && token[n - 1] token[n] == "){"
        if (is_host_body && !has_token(n, past(n), "^__device__$")) n = past(n)
    }
    if (has_token(1, tokens, "^(__activemask|coalesced_threads|__shfl(_up|_down|_xor)?|__ballot|__any|__all)$")) return "lanes"
    return watched != "" && has_token(1, tokens, "^(__syncthreads.*|sync)$") ? "barriers" : "nothing"
}

function holds_barrier(from, to) {
    for (; from <= to; from++) if (token[from] in may_wait || token[from] ~ /^__syncthreads_/) return 1
    return 0
}

function note_waiting_function(n, body) {
    for (; n < body; n = past(n) + 1) if (token[n + 1] == "(" && token[n] ~ /^[_a-zA-Z]/) may_wait[token[n]] = 1
}

function variable(type) { return " const ::cuda_host::way::" type " cuda_host_way_" (++variables) ";" }
function step() { return " ::cuda_host::way::step(" (++statements) ");" }

function mark_function(body, is_kernel) {
    if (!is_kernel && !only_barriers) append(body, variable("Inside"))
    return mark_block(body)
}

function mark_block(open,    n) {
    for (n = open + 1; n < past(open); n++) n = mark_statement(n)
    return past(open)
}

# Marks go after the token before, since a #pragma unroll must stay next to its loop.
function mark_statement(n,    before) {
    before = n - 1
    while (token[n] token[n + 1] == "[[") n = past(n) + 1
    if (token[n] == "case" || token[n + 1] == ":") return label_end(n)
    if (token[n] == "{") return mark_block(n)
    if (token[n] == ";") return n
    if (token[n] ~ /^(for|while|do)$/) return mark_loop(n, before)
    if (!only_barriers) append(before, step())
    if (token[n] == "continue" && may_skip_barrier) append(before, line_mark(n) "::cuda_host::watched::note_continue();" line_mark(before))
    if (token[n] == "switch") return mark_arm(past(n + 1) + 1)
    if (token[n] != "if") return mark_expressions(n, simple_end(n))
    n += token[n + 1] == "constexpr" ? 2 : 1
    n = mark_arm(mark_expressions(n, past(n)) + 1)
    return token[n + 1] == "else" ? mark_arm(n + 2) : n
}

function label_end(n) {
    while (n < tokens && token[n] != ":") n = past(n) + 1
    return n
}

function simple_end(n) {
    while (n < tokens && token[n] != ";" && token[past(n) + 1] != "}") n = past(n) + 1
    return past(n)
}

# The statement that an `if` or a loop governs gets braces, so that marks can stand before it.
function mark_arm(n, marks) {
    append(n - 1, " {" marks)
    while (token[n] == "case" || token[n + 1] == ":") n = label_end(n) + 1
    n = mark_statement(n)
    append(n, " }")
    return n
}

function mark_loop(n, before,    body, has_barrier, is_marked, outer) {
    body = token[n] == "do" ? n + 1 : past(n + 1) + 1
    has_barrier = holds_barrier(body, token[body] == "{" ? past(body) : simple_end(body))
    is_marked = has_barrier || !only_barriers
    if (is_marked) append(before, " {" step() variable("Inside"))
    outer = may_skip_barrier
    may_skip_barrier = has_barrier && watched != ""
    n = mark_loop_body(n, body, is_marked ? variable("Turn") : "")
    may_skip_barrier = outer
    if (is_marked) append(n, " }")
    return n
}

function mark_loop_body(n, body, marks,    end) {
    end = mark_arm(body, marks)
    return token[n] == "do" ? past(end + 2) + 1 : end
}

# A lambda is a function, and calls in the two arms of a ? : are different ways.
function mark_expressions(n, end,    body) {
    for (; n <= end; n++) {
        if (token[n] == "[" && token[n - 1] ~ /^([=(,{]|return)$/ && (body = lambda_body(n))) {
            n = mark_function(body, 0)
        } else if (token[n] == "?" && !only_barriers && has_call(n + 1, label_end(n) - 1)) {
            append(n, " ::cuda_host::way::first_arm(" (++statements) "),")
        }
    }
    return end
}

function lambda_body(n) {
    for (; n < tokens && token[n] !~ /^[{;=)]$/; n = past(n) + 1) continue
    return token[n] == "{" ? n : 0
}

function has_call(from, to) {
    for (; from < to; from++) if (token[from] ~ /^[_a-zA-Z]/ && token[from + 1] == "(") return 1
    return 0
}

# For a watched build: puts the checks of include/cuda_host/locals.h around a thread's own variables, line for line.
#   int a[5]; a[i]      ->  a[within<decltype(a), 0>("a", (i))]
#   float sum; sum += x ->  float sum; leave_unset(sum); updated(sum, "sum", true) += x
# Whatever it does not understand, it leaves alone.

BEGIN {
    space = "::cuda_host::watched::"
    no_type = "^(return|else|goto|do|case|new|delete|throw|typedef|using|sizeof|struct|class|union|enum|asm|namespace)$"
    new_type = "^(struct|class|union|enum)$"
    not_local = "^(static|extern|thread_local|__shared__)$"
}

END {
    for (n = 1; n <= tokens; n++) {
        if (!(body = body_after(n))) continue
        if (token[n] == "__global__") name_parameters(body)
        if (!has_token(declaration_start(n), body, "^const(expr|eval)$")) read_block(body)
        for (n = body; n < past(body); n++) if (owner[n]) check_use(n, owner[n])
    }
    print_source()
}

function is_name(n) { return token[n] ~ /^[_a-zA-Z]/ }
function quoted(n) { return "\"" token[n] "\"" }

# The bracket that opens a function's parameters, or 0.
function parameters_of(body,    n) {
    for (n = declaration_start(body); n < body; n = past(n) + 1) if (token[n] == "(" && past(n) == body - 1) return n
    return 0
}

# `T* name`, or `T name[]`
function is_pointer_parameter(n,    type) {
    if (!is_name(n) || token[n] ~ /^(const|volatile|__restrict(__)?)$/) return 0
    for (type = n - 1; token[type] ~ /^(const|volatile|__restrict(__)?)$/; type--) continue
    return (token[type] == "*" && token[n + 1] ~ /^[,)=]$/) || (token[n + 1] == "[" && token[n - 1] !~ /^[(,]$/)
}

# names.awk may have left more calls.
function name_parameters(body,    n, open, calls) {
    open = parameters_of(body)
    for (n = open + 1; open && n < body - 1; n = past(n) + 1)
        if (is_pointer_parameter(n)) calls = calls " " space "name_array(" token[n] ", " quoted(n) ");"
    calls = calls first_calls[body]
    if (calls) append(body, " if (" space "wants_names()) {" calls " }")
}

# ---- Declarations. A variable is known by the token of its name there, and owner[n] is the variable that token n names.

function read_block(open,    n) {
    for (n = open + 1; n < past(open); n++) {
        if (token[n] ~ new_type) n = type_end(n)
        else if (token[n] == "{") n = read_block(n)
        else if (token[n] == "for") check_counter(n + 1)
        else if (token[n - 1] ~ /^[;{}]$/) read_declaration(n, past(open))
    }
    return past(open)
}

# Members are no variables.
function type_end(n,    end) {
    for (end = n; end < tokens && token[end] !~ /^[;{=()]$/; end++) continue
    return token[end] == "{" ? past(end) : n
}

# The > of a template's arguments, or 0.
function arguments_end(n,    depth) {
    for (; n < tokens && token[n] !~ /^[;{})]$/; n = past(n) + 1) {
        if (token[n] == "<") depth++
        if (token[n] == ">" && --depth == 0) return n
    }
    return 0
}

# Where the first declarator starts, or 0 if this is no declaration.
function after_type(n,    names) {
    for (; is_name(n) || token[n] == "::"; n++) {
        if (token[n] ~ no_type) return 0
        if (token[n] ~ /^(__attribute__|alignas)$/) n = past(n + 1)
        else if (token[n] != "::" && token[n - 1] != "::") names++
        if (token[n + 1] == "<" && !(n = arguments_end(n + 1))) return 0
    }
    if (names >= 1 && token[n] ~ /^[*&]$/) return n
    return names >= 2 && is_name(n - 1) && token[n - 2] != "::" ? n - 1 : 0
}

function read_declaration(start, scope_end,    n, end, name, is_local) {
    if (!(n = after_type(start))) return
    is_local = !has_token(start, n, not_local)
    for (end = n; end < scope_end && token[end] != ";"; end = past(end) + 1) continue
    for (; n < end; n++) {
        while (token[n] ~ /^([*&]|const|__restrict(__)?)$/) n++
        if (!is_name(name = n++)) return
        for (; token[n] == "["; n = past(n) + 1) ranks[name] += is_local
        if (token[n] !~ /^[=({,;]$/) return
        if (is_local && token[n] ~ /[,;]/) unset_at[name] = end
        while (n < end && token[n] != ",") n = past(n) + 1
        claim_uses(name, n, scope_end)
    }
}

# An inner variable is read later, and so takes its uses from an outer one of the same name.
function claim_uses(variable, from, to) {
    if (ranks[variable] || unset_at[variable]) is_followed[token[variable]] = 1
    if (!(token[variable] in is_followed)) return
    owner[variable] = 0
    for (; from < to; from++) {
        if (token[from] ~ new_type) from = type_end(from)
        else if (token[from] == token[variable] && !is_member(from)) owner[from] = variable
    }
}

function is_member(n) { return token[n - 1] ~ /^(\.|::)$/ || token[n - 2] token[n - 1] == "->" }

# for (int i; i < n; ...
function check_counter(open,    name) {
    if ((name = after_type(open + 1)) && token[name + 1] == ";" && token[name + 2] == token[name] && token[name + 3] ~ /[<>!]/)
        append(name, " = " space "unset_counter(" quoted(name) ")")
}

# ---- Uses

function check_use(n, variable,    end, is_first) {
    is_first = !uses[variable]++
    end = path_end(n)
    # Following an array or a struct slows each use of it, so that is only done where it looks wrong.
    if (unset_at[variable] && is_update(n, end) && (is_first || end == n)) {
        if (!is_marked[variable]++) append(unset_at[variable], " " space "leave_unset(" token[n] ");")
        prepend(n, " " space "updated(")
        append(end, ", " quoted(n) ", " (is_first ? "true" : "false") ")")
    }
    if (ranks[variable] && !takes_address(n)) check_indices(n, ranks[variable])
}

# The end of  name[i].member[j]
function path_end(n) {
    while (token[n + 1] == "[" || (token[n + 1] == "." && is_name(n + 2))) n = token[n + 1] == "[" ? past(n + 1) : n + 2
    return n
}

function is_doubled_sign(n) { return token[n] ~ /^[-+]$/ && token[n + 1] == token[n] && column[n + 1] == column[n] + 1 }

function is_update(n, end,    k) {
    if (token[end + 1] token[end + 2] ~ /^[-+*\/]=$/ || is_doubled_sign(end + 1)) return 1
    if (is_doubled_sign(n - 2)) return token[end + 1] != "("
    if (token[end + 1] != "=") return 0
    for (k = 0; n + k <= end; k++) if (token[n + k] != token[end + 2 + k]) return 0
    return token[end + 2 + k] ~ /^[-+*\/]$/  # sum = sum + x
}

# &a[5] is a right way to name an array's end.
function takes_address(n) { return token[n - 1] == "&" && token[n - 2] != "&" }

# m[0][i] is a way to walk through all of m.
function check_indices(name, rank,    open, dimension) {
    for (open = name + 1; token[open] == "[" && dimension < rank; open = past(open) + 1) {
        append(open, " " space "within<decltype(" token[name] "), " (dimension++ + 0) ">(" quoted(name) ", (")
        prepend(past(open), "))")
        if (token[open + 1] token[open + 2] == "0]") return
    }
}

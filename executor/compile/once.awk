# For a trace and a profile, ahead of locals.awk. GCC's checks of casts, divisions and shifts evaluate their operand
# a second time if it only reads constants, so (int)in[i] would show as two loads. A call in it makes them keep it:
#   in[i]  ->  in[once((i))]        *in  ->  *once(in)        in->x  ->  once(in)->x
# With `every` set it does so for all arrays, since GCC also turns a[i] + a[i] into one load.

END {
    for (n = 1; n <= tokens; n++) if (points_at_constant(n)) is_const_pointer[token[n]] = 1
    for (n = 1; n <= tokens; n++) {
        if (!(body = body_after(n))) continue
        for (n = body; n < past(body); n++) if (token[n] in is_const_pointer || (every && is_indexed(n))) load_once(n)
    }
}

# const T* name,  T const* name,  const T name[]  or  auto name = pointer
function points_at_constant(n,    start) {
    if (!is_name(n) || token[n + 1] !~ /^[,;)=[]$/) return 0
    if (token[n - 1] == "auto" || token[n - 2] token[n - 1] == "auto*") return 1
    for (start = n; start > 1 && token[start - 1] !~ /^[;{}(,=]$/; start--) continue
    if (token[start - 1] == "," && token[start] == "*") start = declaration_start(start)
    return has_token(start, n - 1, "^const$") && (token[n + 1] == "[" || has_token(start, n - 1, "^[*]$"))
}

function is_indexed(n) { return is_name(n) && token[n + 1] == "[" && token[n] !~ no_type && token[n] !~ /^(auto|operator)$/ }

function load_once(n) {
    if (token[n + 1] == "[" && token[n + 2] !~ /^[][{]$/) {
        append(n + 1, " " space "once((")
        ahead[past(n + 1)] = ahead[past(n + 1)] "))"
    } else if (!is_member(n) && (token[n + 1] token[n + 2] == "->" || is_dereferenced(n))) {
        prepend(n, " " space "once(")
        append(n, ")")
    }
}

# A star after a name or a comma may belong to a declaration.
function is_dereferenced(n) {
    return token[n - 1] == "*" && token[n - 2] ~ /^([-+=(\/%)]|return)$/ && token[n + 1] ~ /^[-+*\/%<>);,]$/ && !is_doubled_sign(n + 1)
}

# For --check=trace, ahead of locals.awk: more calls of include/cuda_host/names.h, so that a trace can name
#   A.elements[5], by a struct parameter       s[5], by extern __shared__ float s[]
#   p[5].mass, by the members of all structs   a[5], by float* a = (float*)bytes

BEGIN {
    keywords = "^(__.*|auto|bool|char|class|const|default|delete|double|enum|false|final|float|int|long|noexcept|" \
               "nullptr|operator|override|short|signed|struct|this|true|typename|union|unsigned|void|volatile)$"
}

END {
    for (n = 1; n <= 4; n++) add_member_name(substr("xyzw", n, 1))
    for (n = 1; n <= tokens; n++) if (token[n] ~ new_type && (last = type_end(n)) > n) read_members(n, last)
    preface = "namespace cuda_host { namespace watched { namespace { struct Finders { " finders "}; } " \
              "template <class T_> static void add_members(TypeInfo& type, MembersOf<T_>) { " tries "} } } "
    for (n = 1; n <= tokens; n++) {
        if (name = dynamic_array(n)) is_outer_dynamic[token[name]] = 1
        if (!(body = body_after(n))) continue
        if (token[n] == "__global__") name_other_parameters(body)
        if (!has_token(declaration_start(n), body, "^const(expr|eval)$")) name_pointers(body)
        n = past(body)
    }
}

function add_member_name(name) {
    if (members[name]++) return
    finders = finders "struct Member_" name " { template <class T_> static auto of() -> decltype(&T_::" name ") " \
              "{ return &T_::" name "; } }; "
    tries = tries "try_member<T_, Finders::Member_" name ">(type, \"" name "\"); "
}

# A name too many does no harm.
function read_members(n, last,    is_class) {
    is_class = token[n] == "class" && token[n - 1] != "enum" && token[n + 1] != "{"
    while (token[n] != "{") n++
    if (is_class || has_token(n, last, "^(private|protected)$")) append(n, " friend " space "Finders; ")
    for (n++; n < last; n = past(n) + 1)
        if (is_name(n) && token[n] !~ keywords && token[n + 1] ~ /^[;,[={]$/) add_member_name(token[n])
}

# If token n is the __shared__ of an extern array, the token of its name. Else 0.
function dynamic_array(n,    end) {
    if (token[n] != "__shared__") return 0
    for (end = n; end < tokens && token[end] !~ /^[;[]$/; end = past(end) + 1) continue
    return token[end] == "[" && has_token(declaration_start(n), end, "^extern$") ? end - 1 : 0
}

function naming(role, n) { return " " space "name_pointer(" space "Role::" role ", " token[n] ", " quoted(n) ");" }

function statement_end(n) {
    while (n < tokens && token[n] !~ /^[;}]$/) n = past(n) + 1
    return n
}

function name_pointers(body,    n, name, is_named) {
    for (n = body + 1; n < past(body); n++) {
        if (token[n] ~ new_type) {
            n = type_end(n)
        } else if (name = dynamic_array(n)) {
            append(statement_end(name), naming("dynamic_shared", name))
            is_named[token[name]] = 1
        } else if (token[n] in is_outer_dynamic && !is_member(n) && !is_named[token[n]]++) {
            append(body, naming("dynamic_shared", n))
        } else if (token[n] == "for") {
            n = past(n + 1)
        } else if (token[n - 1] ~ /^[;{}]$/ && (name = after_type(n))) {
            name_declared_pointers(name, statement_end(name), has_token(n, name, "^auto$"), body)
        }
    }
}

# T *a = ..., *b = ...;
function name_declared_pointers(n, end, is_auto, body,    is_pointer) {
    for (; n < end && token[end] == ";"; n++) {
        for (is_pointer = is_auto; token[n] ~ /^(\*|const|volatile|__restrict(__)?)$/; n++) is_pointer += token[n] == "*"
        if (is_pointer && is_name(n) && token[n + 1] == "=") append(end, naming(is_changed(n, end, body) ? "moving_local" : "local", n))
        while (n < end && token[n] != ",") n = past(n) + 1
    }
}

# p = ..., p += ..., ++p or swap(p, q)
function is_changed(name, n, body) {
    for (; n < past(body); n++) {
        if (token[n] != token[name] || is_member(n) || token[n + 1] == "[") continue
        if (token[n + 1] == "=" ? token[n + 2] != "=" && token[n - 1] != "*" : is_update(n, n)) return 1
        if (has_token(n - 4, n, "swap")) return 1
    }
    return 0
}

# Structs, pointers by a typedef or a template, and float (*rows)[4].
function name_other_parameters(body,    n, open, calls) {
    open = parameters_of(body)
    for (n = open + 1; open && n < body - 1; n = past(n) + 1) {
        if (token[n] == "<" && arguments_end(n)) n = arguments_end(n)
        if (token[n] token[n + 1] == "(*" && token[past(n) + 1] == "[" && is_name(past(n) - 1) && token[past(n) - 1] !~ keywords)
            calls = calls " " space "name_array(" token[past(n) - 1] ", " quoted(past(n) - 1) ");"
        if (token[n] == "=") while (n < body - 1 && token[n] != ",") n = past(n) + 1
        if (!is_name(n) || token[n] ~ keywords || token[n + 1] !~ /^[,)=]$/ || is_pointer_parameter(n)) continue
        if (token[n - 1] !~ /^([(,.]|::|const|struct)$/ && has_token(body, past(body), "^" token[n] "$"))
            calls = calls " " space "name_parameter(" token[n] ", " quoted(n) ");"
    }
    first_calls[body] = calls
}

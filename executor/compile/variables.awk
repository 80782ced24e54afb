# Beside rewrite.awk, for preprocessed source. It has the runtime keep the first value of each device variable,
# for cudaDeviceReset(). In a watched build it also tells watch/ of each variable in shared, device or constant memory,
# and spaces them out, so that an overrun of one never lands in the next:
#   __shared__ float a[16];  ->  static float a[16] SPACED, *a_gap SPACED; static Declared a_declared(&a, ...);
# A static variable in device code is in device memory too. `depth` counts the braces of the device function
# that the scan is in, and `scanned` is how far it has come in `code`.

function spaced() { return " __attribute__((aligned(65536), used))" }

# Compilers lay variables out forwards or backwards. These keep the outermost from the checker's own data.
function print_end_gaps(end) {
    print "static char cuda_host_" end "_zero" spaced() ", cuda_host_" end "_value" spaced() " = 1;"
}

# Returns 0 if a declaration goes on past the end of `code`.
function declare_variables(    at, word, head, end) {
    if (!depth && code !~ /__(shared|device|constant|managed|global)__/) return 1
    while (match(substr(code, scanned + 1), /[{}]|[_a-zA-Z0-9]+/)) {
        at = scanned + RSTART
        word = substr(code, at, RLENGTH)
        end = at + RLENGTH - 1
        if (depth && word ~ /[{}]/) {
            depth += word == "{" ? 1 : -1
        } else if (word ~ /^__(shared|device|constant|managed|global)__$/ || (depth && word == "static")) {
            for (head = at; head > 1 && char(head - 1) !~ /[;{}]/; head--) continue
            if (!(end = read_declaration(head, end + 1))) return 0
        }
        scanned = end
    }
    scanned = 0
    return 1
}

# The position of the bracket that closes the one at i, or 0.
function closing(i,    open, shut, level, c) {
    open = char(i)
    shut = substr(")]}>", index("([{<", open), 1)
    for (; (c = char(i)) != ""; i++) {
        if (c == "(" && open == "<" && !(i = closing(i))) return 0
        if (!(level += (c == open) - (c == shut))) return i
    }
    return 0
}

# The first of these characters from i on that is in no brackets, or 0.
function find_outside(i, wanted,    c) {
    for (; (c = char(i)) != ""; i++) {
        if (index(wanted, c)) return i
        if (c ~ /[([{]/ && !(i = closing(i))) return 0
    }
    return 0
}

# Reads on from i, and returns where the declaration ends, or where a function's body opens.
function read_declaration(head, i,    n, c, word, is_pointer, at) {
    n = 1
    names[n] = arrays[n] = ""
    for (; (c = char(i)) != ""; i++) {
        if (c ~ /[_a-zA-Z]/) {
            match(substr(code, i), /^[_a-zA-Z0-9:]+/)
            word = substr(code, i, RLENGTH)
            i += RLENGTH - 1
            if (word == "operator") return enter_function(head, i)
            if (word !~ /^(__attribute__|__launch_bounds__|alignas|decltype|__typeof__)$/) names[n] = word
            else if (!(i = find_outside(i, "(")) || !(i = closing(i))) return 0
        } else if (c == "(" && !is_pointer && !match(substr(code, i), /^\( *\* *[_a-zA-Z0-9]+ *(\[[^]]*\] *)*\)/)) {
            return enter_function(head, i)
        } else if (c ~ /[[<(]/ || (c == "{" && substr(code, head, i - head) ~ /(struct|union|class|enum)([ \t\n]+[_a-zA-Z0-9]+)?[ \t\n]*$/)) {
            if (c == "(" && !is_pointer++ && match(substr(code, i), /[_a-zA-Z0-9]+/)) names[n] = substr(code, i + RSTART - 1, RLENGTH)
            if (c == "[") arrays[n] = 1
            if (c == "{") names[n] = ""
            if (!(i = closing(i))) return 0
        } else if (c ~ /[={,;]/) {
            declarator_ends[n] = i
            if (!(i = value_ends[n] = find_outside(i, ",;"))) return 0
            if (char(i) == ";") return announce(head, n)
            names[++n] = is_pointer = ""
            arrays[n] = ""
        }
    }
    return 0
}

function enter_function(head, i,    bounds) {
    if (!(i = find_outside(i, "{;"))) return 0
    if (char(i) != "{") return i
    if (depth || substr(code, head, i - head) !~ /__host__/) depth++
    if (watched && match(substr(code, head, i - head), /__launch_bounds__ *\(/)) {
        bounds = head + RSTART + RLENGTH - 2
        bounds = substr(code, bounds, closing(bounds) - bounds + 1)
        gsub(/\n/, " ", bounds)
        edit(i + 1, 0, " ::cuda_host::watched::check_launch_bounds" bounds ";")
    }
    return i
}

function has_word(s, word) { return match(" " s " ", "[^_a-zA-Z0-9](" word ")[^_a-zA-Z0-9]") }

# Adds to a declaration of n variables, and returns where it ends now.
function announce(head, n,    words, k, calls) {
    words = substr(code, head, declarator_ends[1] - head)
    if (!has_word(words, "extern|template|constexpr|typedef|__shared__") && (!has_word(words, "const") || words ~ /\*/))
        for (k = 1; k <= n; k++)
            if (names[k] ~ /^[_a-zA-Z0-9]+$/)
                calls = calls " static const ::cuda_host::FirstValue " names[k] "_first_(&" names[k] ", sizeof " names[k] ");"
    edit(value_ends[n] + 1, 0, calls)
    return length(calls) + (watched ? space_out(head, n) : value_ends[n])
}

# Edits the declaration from its end backwards, and returns where it ends now.
function space_out(head, n,    words, end, size, qualifier, k, calls, is_constant) {
    words = substr(code, head, declarator_ends[1] - head)
    end = value_ends[n]
    size = length(code)
    is_constant = has_word(words, "const") && words !~ /\*/
    # A variable template has no place to be announced. Nothing that is thread_local is watched.
    if (has_word(words, "template") && !has_word(words, "const|constexpr|__shared__") && match(words, /__(device|constant|managed)__/))
        edit(head + RSTART - 1, RLENGTH, "thread_local")
    if (has_word(words, "extern|template|constexpr|typedef") || (is_constant && !arrays[1])) return end + length(code) - size
    qualifier = words ~ /__shared__/ ? "s" : words ~ /__constant__/ ? "c" : words ~ /__managed__/ ? "m" : "d"
    for (k = 1; k <= n; k++) {
        if (names[k] !~ /^[_a-zA-Z0-9]+$/) return end
        calls = calls " static const ::cuda_host::watched::Declared " names[k] "_declared_(&" names[k] ", sizeof " \
                names[k] ", \"" names[k] "\", '" qualifier "', ::cuda_host::watched::type_of<decltype(" names[k] ")>());"
    }
    edit(end + 1, 0, calls)
    for (k = n; k > 0; k--) {
        if (arrays[k]) edit(value_ends[k], 0, ", *" names[k] "_gap_" spaced())
        edit(declarator_ends[k], 0, spaced())
    }
    # Compilers do not watch the reads of a constant.
    if (has_word(words, is_constant ? "const" : "__shared__"))
        edit(head + RSTART - 1, RLENGTH - 2, words ~ /static/ ? "" : "static")
    return end + length(code) - size
}

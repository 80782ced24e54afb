# The two pieces of CUDA syntax that no macro can turn into C++:
#   kernel<T><<<grid, block>>>(x)   ->  CUDA_HOST_KERNEL(kernel<T>)(grid, block)(x)
#   extern __shared__ T name[];     ->  static __shared__ T (&name)[] = (this host thread's buffer);
# `text` gathers lines up to a statement's end. `code` is its twin with comments and strings blanked:
# patterns are looked for in `code`, and every edit is made to both.

function print_start() {
    name = ENVIRON["SOURCE"]
    gsub(/[\\"]/, "\\\\&", name)
    print "#define CUDA_HOST_KERNEL(...) CUDA_HOST_KERNEL_TAKING((auto&&... cuda_host_args), " \
          "(static_cast<decltype(cuda_host_args)>(cuda_host_args)...), #__VA_ARGS__, __VA_ARGS__)"
    print "#define CUDA_HOST_KERNEL_WITH_NULL(parameters, arguments, ...) " \
          "CUDA_HOST_KERNEL_TAKING(parameters, arguments, #__VA_ARGS__, __VA_ARGS__)"
    print "#define CUDA_HOST_KERNEL_TAKING(parameters, arguments, name, ...) ::cuda_host::kernel(name, " \
          "[&](auto cuda_host_pick) -> decltype(cuda_host_pick(__VA_ARGS__)) { return cuda_host_pick(__VA_ARGS__); }, " \
          "[&] parameters CUDA_HOST_UNWATCHED -> decltype(__VA_ARGS__ arguments) { __VA_ARGS__ arguments; })"
    if (watched) print_end_gaps("first")
    print "#line 1 \"" name "\""
}
BEGIN { if (!only_launches) print_start() }
NR == 1 { sub(/^\357\273\277/, "") }  # a byte-order mark is legal only at the very start
NR == 1 { is_preprocessed = /^# [0-9]/; reads_variables = watched || (is_preprocessed && !only_launches) }
{
    line = code_of($0)
    if (is_preprocessed && line ~ /^#/) line = blanked(line)  # the preprocessor's marks may stand inside a statement
    text = text $0 "\n"
    code = code line "\n"
    if (line ~ /;[ \t\r]*$/ && (!reads_variables || declare_variables())) flush()
}
END {
    if (reads_variables) declare_variables()
    flush()
    if (watched) print_end_gaps("last")
}

function flush() {
    rewrite_launches()
    if (!only_launches) rewrite_declarations()
    printf "%s", text
    text = code = ""
}

function rewrite_declarations() {
    if (index(code, "alignas")) put_alignas_first()
    rewrite_dynamic_shared()
    # As a macro, this name would break the standard library's own __attribute__((__noinline__)).
    while (match(code, /(^|[^(:, _a-zA-Z0-9]) *__noinline__|[a-z_] +__noinline__/))
        edit(RSTART + RLENGTH - 12, 12, "__attribute__((noinline))")
}

function edit(at, count, replacement) {
    text = substr(text, 1, at - 1) replacement substr(text, at + count)
    code = substr(code, 1, at - 1) replacement substr(code, at + count)
}

function char(i) { return i < 1 ? "" : substr(code, i, 1) }
function before_blanks(i) { while (char(i) ~ /[ \t\r\n\\]/) i--; return i }

# The position of the bracket that opens the one at i. Inside round brackets, < and > compare.
function opening(i,    round, angle, c) {
    for (; i > 0; i--) {
        c = char(i)
        if (c == ")" || c == "]") round++
        else if (c == "(" || c == "[") round--
        else if (char(i - 1) c ~ /<<|->|[<>]=/) i--
        else if (!round && c == ">") angle++
        else if (!round && c == "<") angle--
        if (!round && !angle) break
    }
    return i
}

# Where the expression that ends at i starts: space::kernel<16, T>, table[i].kernel, (*pointer), pick(n).
function kernel_start(i,    c, j) {
    while (i > 0) {
        c = char(i)
        if (c == ">" || c == "]") { i = before_blanks(opening(i) - 1); continue }
        if (c == ")") {
            i = opening(i) - 1
            if (char(i) ~ /[]_a-zA-Z0-9>]/) continue
            break
        }
        while (char(i) ~ /[_a-zA-Z0-9]/) i--
        j = before_blanks(i)
        c = char(j - 1) char(j)
        if (c == "::" && char(j - 2) !~ /[_a-zA-Z0-9>]/) return j - 1
        if (c == "::" || c == "->" || c == "##") i = before_blanks(j - 2)
        else if (char(j) == ".") i = before_blanks(j - 1)
        else break
    }
    return i + 1
}

# How a launch begins whose arguments open at i. Only a literal 0 or NULL can become a pointer, so it stays one.
function macro_for(i,    end, n, argument, parameters, arguments, has_null) {
    while (char(i) ~ /[ \t\r\n]/) i++
    if (!is_preprocessed || char(i) != "(" || !closing(i)) return "CUDA_HOST_KERNEL("
    for (; char(i) != ")"; i = end) {
        if (!(end = find_outside(i + 1, ",)"))) return "CUDA_HOST_KERNEL("
        argument = substr(code, i + 1, end - i - 1)
        if (argument ~ /\.\.\./ || (argument ~ /<[^>]*$/ && char(end) == ",")) return "CUDA_HOST_KERNEL("  # no sure count
        parameters = parameters (n++ ? ", " : "") "auto&&"
        if (argument ~ /^[ \t\r\n]*(0|__null)[ \t\r\n]*$/) {
            gsub(/[ \t\r\n]/, "", argument)
            has_null = 1
        } else {
            parameters = parameters " cuda_host_" n
            argument = "static_cast<decltype(cuda_host_" n ")>(cuda_host_" n ")"
        }
        arguments = arguments (n > 1 ? ", " : "") argument
    }
    return has_null ? "CUDA_HOST_KERNEL_WITH_NULL((" parameters "), (" arguments "), " : "CUDA_HOST_KERNEL("
}

function rewrite_launches(    from, open, size, i, depth, c, macro) {
    for (from = 1; match(substr(code, from), /<<[ \t]*</); from = open + 2) {
        open = from + RSTART - 1
        size = RLENGTH
        if (substr(code, 1, open - 1) ~ /operator[ \t]*$/) continue
        depth = 0
        for (i = open + size; (c = char(i)) != ""; i++) {
            depth += (c == "(") - (c == ")")
            if (!depth && c == ">" && match(substr(code, i), /^>>[ \t]*>([^>:,{]|$)/)) {
                edit(i, RLENGTH - 1, ")")
                macro = macro_for(i + 1)
                edit(open, size, ")(")
                edit(kernel_start(before_blanks(open - 1)), 0, macro)
                break
            }
        }
    }
}

# C++ allows none between `thread_local` and the type.
function put_alignas_first(    start, at, words, end) {
    while (match(code, /((extern|static|volatile|__(shared|device|constant|managed)__)[ \t]+)+alignas *\(/)) {
        start = RSTART
        at = start + index(substr(code, start), "alignas") - 1
        words = substr(code, start, at - start)
        if (!(end = closing(start + RLENGTH - 1))) return
        edit(end + 1, 0, " " words)
        edit(start, at - start, "")
    }
}

function rewrite_dynamic_shared(    from, start, size) {
    for (from = 1; match(substr(code, from), /(extern[ \t\r\n][^;{}=]*__shared__|__shared__[^;{}=]*[ \t\r\n]extern[ \t\r\n])[^;]*\[[^;]*;/); from = start + 1) {
        start = from + RSTART - 1
        size = RLENGTH
        follow_scopes(substr(code, from, start - from))
        define_dynamic_shared(start, substr(code, start, size))
    }
    follow_scopes(substr(code, from))
}

# An `extern` array may be declared again in its scope, and a reference may not. `scope` numbers the open ones.
function follow_scopes(s) {
    for (; arrays_seen && match(s, /[{}]/); s = substr(s, RSTART + 1)) {
        if (substr(s, RSTART, 1) == "{") scope[++nesting] = ++scopes
        else delete scope[nesting--]
    }
}

function define_dynamic_shared(start, declaration,    i, array) {
    edit(start + index(declaration, "extern") - 1, 6, "static")
    for (i = start; char(i) != ";" && match(substr(code, i), /^[^;]*\[/); i = find_outside(i, ",;")) {
        if (!match(substr(code, i), /[_a-zA-Z0-9]+[ \t]*\[/)) return
        i += RSTART - 1
        array = substr(code, i, RLENGTH)
        sub(/[ \t]*\[.*/, "", array)
        if (is_preprocessed && times_declared[nesting + 0, scope[nesting + 0], array]++) {
            edit(i, length(array), array "_again_" arrays_seen)
            array = array "_again_" arrays_seen
        }
        arrays_seen++
        edit(i, length(array), "(&" array ")")
        edit(find_outside(i, ",;"), 0, " = ::cuda_host::dynamic_shared<decltype(" array ")>()")
    }
}

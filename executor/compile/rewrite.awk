# The two pieces of CUDA syntax that no macro can turn into C++:
#   kernel<T><<<grid, block>>>(x)   ->  CUDA_HOST_KERNEL(kernel<T>)(grid, block)(x)
#   extern __shared__ T name[];     ->  static __shared__ T (&name)[] = (this host thread's buffer);
# `text` gathers lines up to a statement's end. `code` is its twin with comments and strings blanked:
# patterns are looked for in `code`, and every edit is made to both.

function print_start() {
    name = ENVIRON["SOURCE"]
    gsub(/[\\"]/, "\\\\&", name)
    call = "__VA_ARGS__(static_cast<decltype(cuda_host_args)>(cuda_host_args)...)"
    print "#define CUDA_HOST_KERNEL(...) ::cuda_host::kernel(#__VA_ARGS__, " \
          "[&](auto cuda_host_pick) -> decltype(cuda_host_pick(__VA_ARGS__)) { return cuda_host_pick(__VA_ARGS__); }, " \
          "[&](auto&&... cuda_host_args) CUDA_HOST_UNWATCHED -> decltype(" call ") { " call "; })"
    print "#line 1 \"" name "\""
}
BEGIN { if (!only_launches) print_start() }
NR == 1 { sub(/^\357\273\277/, "") }  # a byte-order mark is legal only at the very start
{
    line = code_of($0)
    if (watched && line ~ /^#/) line = blanked(line)  # the preprocessor's marks may stand inside a statement
    text = text $0 "\n"
    code = code line "\n"
    if (line ~ /;[ \t\r]*$/ && (!watched || declare_variables())) flush()
}
END {
    if (watched) declare_variables()
    flush()
}

function flush() {
    rewrite_launches()
    if (!only_launches) rewrite_declarations()
    printf "%s", text
    text = code = ""
}

function rewrite_declarations() {
    rewrite_dynamic_shared()
    # As a macro, this name would break the standard library's own __attribute__((__noinline__)).
    while (match(code, /(^|[^(:, _a-zA-Z0-9]) *__noinline__|[a-z_] +__noinline__/))
        edit(RSTART + RLENGTH - 12, 12, "__attribute__((noinline))")
}

function edit(at, count, replacement) {
    text = substr(text, 1, at - 1) replacement substr(text, at + count)
    code = substr(code, 1, at - 1) replacement substr(code, at + count)
}

function blanked(s) { gsub(/./, " ", s); return s }

# `closer` is what ends the comment or raw string that an earlier line left open.
function code_of(s,    out, n, token) {
    for (out = ""; s != ""; s = substr(s, n + 1)) {
        if (closer != "") {
            n = index(s, closer)
            if (n) { n += length(closer) - 1; closer = "" } else n = length(s)
        } else if (!match(s, /\/\/|\/\*|R"[^ ()"]*\(|["']/)) {
            return out s
        } else {
            token = substr(s, RSTART, RLENGTH)
            out = out substr(s, 1, RSTART - 1)
            s = substr(s, RSTART)
            n = length(token)
            if (token == "//") n = length(s)
            else if (token == "/*") closer = "*/"
            else if (token ~ /^R/) closer = ")" substr(token, 3, n - 3) "\""
            else if (token == "'" && out ~ /(^|[^_a-zA-Z0-9])[0-9][0-9a-fA-Fx]*$/) { out = out "0"; continue }  # 1'000
            else if (match(s, /^"([^"\\]|\\.)*"|^'([^'\\]|\\.)*'/)) n = RLENGTH
        }
        out = out blanked(substr(s, 1, n))
    }
    return out
}

function char(i) { return i < 1 ? "" : substr(code, i, 1) }
function before_blanks(i) { while (char(i) ~ /[ \t\r\n\\]/) i--; return i }

# The position of the bracket that opens the one at i. Inside round brackets, < and > compare.
function opening(i,    round, angle, c) {
    for (; i > 0; i--) {
        c = char(i)
        if (c == ")" || c == "]") round++
        else if (c == "(" || c == "[") round--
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

function rewrite_launches(    from, open, size, i, depth, c) {
    for (from = 1; match(substr(code, from), /<<[ \t]*</); from = open + 2) {
        open = from + RSTART - 1
        size = RLENGTH
        if (substr(code, 1, open - 1) ~ /operator[ \t]*$/) continue
        depth = 0
        for (i = open + size; (c = char(i)) != ""; i++) {
            depth += (c == "(") - (c == ")")
            if (!depth && c == ">" && match(substr(code, i), /^>>[ \t]*>([^>]|$)/)) {
                edit(i, RLENGTH - 1, ")")
                edit(open, size, ")(")
                edit(kernel_start(before_blanks(open - 1)), 0, "CUDA_HOST_KERNEL(")
                break
            }
        }
    }
}

function rewrite_dynamic_shared(    start, declaration, array) {
    while (match(code, /(extern[ \t\r\n][^;{}=]*__shared__|__shared__[^;{}=]*[ \t\r\n]extern[ \t\r\n])[^;]*\[[^;]*;/)) {
        start = RSTART
        declaration = substr(code, start, RLENGTH)
        if (!match(declaration, /[_a-zA-Z0-9]+[ \t]*\[/)) return
        array = substr(declaration, RSTART, RLENGTH)
        sub(/[ \t]*\[.*/, "", array)
        edit(start + length(declaration) - 1, 0, " = ::cuda_host::dynamic_shared<decltype(" array ")>()")
        edit(start + RSTART - 1, length(array), "(&" array ")")
        edit(start + index(declaration, "extern") - 1, 6, "static")
    }
}

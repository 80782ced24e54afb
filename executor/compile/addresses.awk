# For a source that launches a kernel by its address: see include/cuda_host/addresses.h.
#   (void*)x                            ->  (void*)(Address)x
#   reinterpret_cast<void*>(x)          ->  reinterpret_cast<void*>((void*)Address(x))
#   cudaLaunchKernel((void*)k<T>, ...)  ->  cudaLaunchKernel({"k", (void*)(Address)k<T>}, ...)

END {
    for (n = 1; n <= tokens; n++) {
        if (token[n] ~ /^cudaLaunch(Cooperative)?Kernel$/ && token[n + 1] == "(") name_kernel(n + 1)
        if (!(end = void_pointer_end(n + 1))) continue
        if (token[n] token[end] == "()" && starts_expression(n) && token[end + 1] ~ /^([_a-zA-Z&(*]|::)/) {
            append(end, "(::cuda_host::Address)")
        } else if (token[n - 1] token[n] token[end] token[end + 1] == "reinterpret_cast<>(") {
            append(end + 1, "(void*)::cuda_host::Address(")
            prepend(past(end + 1), ")")
        }
    }
    print_source()
}

# The token after `void*` or `const void*`, if that starts at n. Else 0.
function void_pointer_end(n,    words) {
    for (words = ""; token[n] ~ /^(const|void|\*)$/; n++) if (token[n] != "const") words = words token[n]
    return words == "void*" ? n : 0
}

# As a list of parameters does not.
function starts_expression(n) { return token[n - 1] == "return" || token[n - 1] !~ /^[]_a-zA-Z0-9)>]/ }

function name_kernel(open,    n, depth, name) {
    for (n = open + 1; n < past(open) && (depth || token[n] != ","); n++) {
        depth += (token[n] ~ /^[<([]$/) - (token[n] ~ /^[])>]$/ && token[n - 1] != "-")
        if (name == "" && token[n] ~ /^[_a-zA-Z]/ && token[n] !~ /^(const|void|.*_cast)$/ && token[n + 1] != "::") name = token[n]
    }
    if (n == past(open)) return
    append(open, "{\"" name "\", ")
    prepend(n, "}")
}

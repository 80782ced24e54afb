# code_of(LINE) is the line with its comments and strings blanked. Lines must come in their order.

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

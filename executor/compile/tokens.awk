# Reads preprocessed source for ways.awk, branches.awk and locals.awk, and prints it again with their additions.
# Only the user's own files are split into tokens: token[n] stands in lines[row[n]], and ends at column[n].

FNR == 1 { first_token = tokens + 1; first_row = NR }
{ lines[NR] = $0 }
/^# [0-9]+ "/ {
    number = $2 - 1
    file = $0
    sub(/^# [0-9]+ /, "", file)
    sub(/"[ 0-9]*$/, "\"", file)
    if ($0 ~ /" 1 3( 4)?$/ || index(file, "\"" ENVIRON["EXECUTOR_HEADERS"]) == 1) is_foreign[file] = 1
    next
}
{ number++ }
!is_foreign[file] && !/^[ \t]*#/ { read_tokens(code_of($0)) }

function read_tokens(code,    end) {
    file_of[NR] = file
    number_of[NR] = number
    while (match(substr(code, end + 1), /[_a-zA-Z0-9]+|::|[^ \t\r]/)) {
        token[++tokens] = substr(code, end + RSTART, RLENGTH)
        column[tokens] = end += RSTART + RLENGTH - 1
        row[tokens] = NR
        if (token[tokens] ~ /[([{]/) open_brackets[++open_count] = tokens
        else if (token[tokens] ~ /[])}]/ && open_count) partner[open_brackets[open_count--]] = tokens
    }
}

# The last token of the brackets that n opens, or else n.
function past(n) { return n in partner ? partner[n] : n }

# If token n is __device__ or __global__ and belongs to a function with a body, the brace of that. Else 0.
function body_after(n,    has_parameters, has_initialisers) {
    if (token[n] !~ /^__(device|global)__$/) return 0
    for (n++; n <= tokens && token[n] !~ /^[;=})]$/; n = past(n) + 1) {
        if (token[n] == "operator") while (n < tokens && token[n + 1] != "(") n += 1
        else if (token[n] ~ /^(__attribute__|__launch_bounds__|alignas)$/) n++
        else if (token[n] == "(") has_parameters = 1
        else if (token[n] == ":") has_initialisers = 1
        else if (token[n] == "{" && !(has_initialisers && token[n - 1] !~ /[)}]/)) return has_parameters ? n : 0
    }
    return 0
}

function declaration_start(n) {
    while (n > 1 && token[n - 1] !~ /^[;{}:]$/) n--
    return n
}

function has_token(from, to, pattern) {
    for (; from <= to; from++) if (token[from] ~ pattern) return 1
    return 0
}

function place(n) { return number_of[row[n]] " " file_of[row[n]] }
function line_mark(n) { return "\n# " place(n) "\n" }

function append(n, addition) { after[n] = after[n] addition }
function prepend(n, addition) { ahead[n] = ahead[n] addition }

# Prints the last file that was read.
function print_source(    r, n, out, end) {
    n = first_token
    for (r = first_row; r <= NR; r++) {
        out = r == row[first_token] ? preface : ""
        end = 0
        for (; n <= tokens && row[n] == r; n++) {
            if (!(n in after) && !(n in ahead)) continue
            out = out substr(lines[r], end + 1, column[n] - length(token[n]) - end) ahead[n] token[n] after[n]
            end = column[n]
        }
        print out substr(lines[r], end + 1)
    }
}

# shellcheck shell=bash
# The grammar of nvcc's command line, for nvcc-cpu and for the grader's stand-in for nvcc.
shopt -s extglob

# Sets `option` to the short name of an option that takes a value, and fails for any other word.
takes_value() {
    case $1 in
        --output-file) option=-o ;;
        --x) option=-x ;;
        --optimize) option=-O ;;
        --include-path) option=-I ;;
        --define-macro) option=-D ;;
        --undefine-macro) option=-U ;;
        --library-path) option=-L ;;
        --library) option=-l ;;
        --machine) option=-m ;;
        --threads) option=-t ;;
        --compiler-bindir) option=-ccbin ;;
        --system-include) option=-isystem ;;
        --pre-include) option=-include ;;
        --dependency-output) option=-MF ;;
        --dependency-target-name) option=-MT ;;
        --linker-options) option=-Xlinker ;;
        --compiler-options) option=-Xcompiler ;;
        --ptxas-options) option=-Xptxas ;;
        --nvlink-options) option=-Xnvlink ;;
        --generate-code) option=-gencode ;;
        --gpu-architecture) option=-arch ;;
        --gpu-code) option=-code ;;
        --relocatable-device-code) option=-rdc ;;
        --options-file) option=-optf ;;
        -[oxOIDULlmt] | -ccbin | -isystem | -include | -MF | -MT | -gencode | -arch | -code | -rdc | -optf) option=$1 ;;
        -Xlinker | -Xcompiler | -Xptxas | -Xnvlink | -Xcudafe | -Xfatbin) option=$1 ;;
        -?(-)@(std|fmad|ftz|prec-div|prec-sqrt|run-args|maxrregcount|cudart|cudadevrt|default-stream|keep-dir)) option=-${1##+(-)} ;;
        -?(-)@(Werror|diag-suppress|diag-warn|diag-error|split-compile)) option=-${1##+(-)} ;;
        *) return 1 ;;
    esac
}

# read_command_line ON_VALUE ON_WORD WORD...: calls `ON_VALUE OPTION VALUE` for each option that takes a value, however
# it is spelt, and `ON_WORD WORD` for the rest. An options file stands for the words in it.
read_command_line() {
    local on_value=$1 on_word=$2 option value
    shift 2
    while (($#)); do
        if takes_value "$1" && (($# > 1)); then
            value=$2
            shift
        elif [[ $1 == -*=* ]] && takes_value "${1%%=*}"; then
            value=${1#*=}
        elif [[ $1 == -[OIDUL]?* || ($1 == -l?* && $1 != -@(lib|link|lineinfo|lto*|ldir|ldarg*)) ]]; then
            option=${1:0:2} value=${1:2}
        else
            option=''
        fi
        if [[ $option == -optf && -r $value ]]; then
            read_options_file "$on_value" "$on_word" "$value"
        elif [[ $option ]]; then
            "$on_value" "$option" "$value"
        else
            "$on_word" "$1"
        fi
        shift
    done
}

read_options_file() {
    local word words=()
    while IFS= read -r -d '' word; do words+=("$word"); done < <(xargs -r printf '%s\0' <"$3")
    read_command_line "$1" "$2" "${words[@]}"
}

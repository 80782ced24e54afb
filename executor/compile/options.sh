# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: nvcc's command line, read into variables.

mode=link output='' language='' standard=-std=c++17 optimise=-O2 ccbin=${NVCC_CCBIN:-}
fuse=yes sanitize='' check='' run='' forward_unknown=''
inputs=() preprocessor=() toolkits=() compiler=() linker=() depend=() run_arguments=()

# nvcc's lists are separated by commas, and those for other tools by blanks too.
split_list() { IFS=$1 read -r -a items <<<"$2"; }

# As with nvcc, the user's headers are found before CUDA's. A real toolkit's come after the executor's.
take_directory() {
    if [[ -f $1/cuda_runtime_api.h ]]; then toolkits+=("-I$1"); else preprocessor+=("-I$1"); fi
}

take_value() {
    local item
    case $1 in
        -o | --output-file) output=$2 ;;
        -x | --x) language=$2 ;;
        -ccbin | --compiler-bindir) ccbin=$2 ;;
        -fmad | --fmad) [[ $2 != false ]] || fuse='' ;;
        -O | --optimize) [[ $2 != 3 ]] || optimise=-O3 ;; # kernels are always optimised, as by nvcc
        -std | --std) [[ $2 == c++03 || $2 == c++11 ]] && standard=-std=c++14 || standard=-std=$2 ;;
        -I | --include-path) split_list , "$2" && for item in "${items[@]}"; do take_directory "$item"; done ;;
        -D | --define-macro) preprocessor+=("-D$2") ;;
        -U | --undefine-macro) preprocessor+=("-U$2") ;;
        -isystem | --system-include) preprocessor+=(-isystem "$2") ;;
        -include | --pre-include) preprocessor+=(-include "$2") ;;
        -MF | -MT) depend+=("$1" "$2") ;;
        -L | --library-path) split_list , "$2" && linker+=("${items[@]/#/-L}") ;;
        -Xlinker | --linker-options) split_list ', ' "$2" && linker+=("${items[@]/#/-Wl,}") ;;
        -run-args | --run-args) split_list , "$2" && run_arguments+=("${items[@]}") ;;
        -l | --library)
            split_list , "$2"
            for item in "${items[@]}"; do
                case $item in # a program that really uses one of CUDA's libraries is stopped at its header
                    cuda* | cublas* | cufft* | curand* | cusparse* | cusolver* | culibos | npp* | nvToolsExt | nvrtc*) ;;
                    *) linker+=("-l$item") ;;
                esac
            done ;;
        -Xcompiler | --compiler-options)
            split_list ', ' "${2//[\"\']/}"
            for item in "${items[@]}"; do
                case $item in
                    '' | -std=* | -O[012gs] | -pedantic* | -Wpedantic) ;; # these would apply to the rewritten kernels too
                    -[lL]*) linker+=("$item") ;;
                    -I?*) take_directory "${item#-I}" ;;
                    -[DU]?*) preprocessor+=("$item") ;;
                    *) compiler+=("$item") ;;
                esac
            done ;;
    esac
}

takes_value() {
    case $1 in
        -[oxOIDULl] | -ccbin | -fmad | -std | -isystem | -include | -MF | -MT | -Xlinker | -Xcompiler | -run-args) ;;
        --output-file | --x | --compiler-bindir | --fmad | --optimize | --std | --include-path | --define-macro) ;;
        --undefine-macro | --system-include | --pre-include | --library-path | --linker-options | --library) ;;
        --compiler-options | --run-args) ;;
        # The rest only steer code for a GPU, and take_value drops them.
        -gencode | --generate-code | -arch | --gpu-architecture | -code | --gpu-code | -rdc | --relocatable-device-code) ;;
        -Xptxas | --ptxas-options | -Xnvlink | --nvlink-options | -Xcudafe | -Xfatbin | -maxrregcount | --maxrregcount) ;;
        -ftz | --ftz | -prec-div | --prec-div | -prec-sqrt | --prec-sqrt | -cudart | --cudart | -t | --threads) ;;
        -default-stream | --default-stream | -Werror | --Werror | -diag-suppress | --diag-suppress | -m | --machine) ;;
        *) return 1 ;;
    esac
}

take_flag() {
    case $1 in
        -h | --help) usage && exit ;;
        -V | --version) printf 'nvcc-cpu: the host executor of CUDA Labs\nCuda compilation tools, release 12.0, V12.0.0\n' && exit ;;
        -code-ls | --list-gpu-code) echo sm_80 && exit ;;
        -arch-ls | --list-gpu-arch) echo compute_80 && exit ;;
        --sanitize) sanitize=yes ;;
        --check | --check=traffic) check=$1 ;;
        --cuda-root) mode=cuda-root ;;
        -c | --compile | -dc | --device-c | -dw | --device-w) mode=compile ;;
        -dlink | --device-link) mode=device-link ;;
        -lib | --lib) mode=library ;;
        -E | --preprocess) mode=preprocess ;;
        -M | -MM) mode=preprocess depend+=("$1") ;;
        -MD | -MMD | -MP) depend+=("$1") ;;
        -run | --run) run=yes ;;
        -shared | --shared) linker+=(-shared) ;;
        -g | --debug | -lineinfo | --generate-line-info) compiler+=(-g) ;;
        -G | --device-debug) compiler+=(-g -O0) ;;
        -w | --disable-warnings) compiler+=(-w) ;;
        -pg | --profile) compiler+=(-pg) ;;
        -ptx | --ptx | -cubin | --cubin | -fatbin | --fatbin) needs_gpu "$1 asks for GPU code" ;;
        -forward-unknown-* | --forward-unknown-*) forward_unknown=yes ;;
        -m64 | -t[0-9]* | -v | --verbose | -link | --link | -keep | --keep | -res-usage | --resource-usage) ;;
        -use_fast_math | --use_fast_math | -Wno-deprecated-* | --Wno-deprecated-* | -Wreorder | -restrict | --restrict) ;;
        -expt-* | --expt-* | -extended-lambda | --extended-lambda | -*allow-unsupported-compiler) ;;
        -*extra-device-vectorization | -src-in-ptx | --source-in-ptx | -dlto | --dlink-time-opt) ;;
        -[OIDULl]?*) take_value "${1:0:2}" "${1:2}" ;;
        -*)
            [[ $forward_unknown ]] || die "unknown option '$1' (the host compiler's go after -Xcompiler)"
            compiler+=("$1") ;;
        *) inputs+=("$1") ;;
    esac
}

while (($#)); do
    if takes_value "$1"; then
        (($# > 1)) || die "option '$1' needs a value"
        take_value "$1" "$2"
        shift
    elif [[ $1 == -*=* ]] && takes_value "${1%%=*}"; then
        take_value "${1%%=*}" "${1#*=}"
    else
        take_flag "$1"
    fi
    shift
done
[[ ! $sanitize || ! $check ]] || die "--sanitize and --check cannot be combined"

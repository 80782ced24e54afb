# shellcheck shell=bash disable=SC2034,SC2154
# A part of scripts/nvcc-cpu: nvcc's command line, read into variables.

mode=link output='' language='' standard=-std=c++17 optimise=-O2 ccbin=${NVCC_CCBIN:-}
fuse=yes sanitize='' check='' reporter=check run='' verbose='' forward_unknown='' architecture=80
inputs=() preprocessor=() toolkits=() compiler=() linker=() depend=() run_arguments=() unknown=() for_nvcc=()

# nvcc's lists are separated by commas, and those for other tools by blanks too.
split_list() { IFS=$1 read -r -a items <<<"$2"; }

# As with nvcc, the user's headers are found before CUDA's. A real toolkit's come after the executor's.
take_directory() {
    [[ ! -d $2/cuda_host ]] || return 0 # the executor's own, from --cuda-root
    if [[ -f $2/cuda_runtime_api.h ]]; then toolkits+=("$1" "$2"); else preprocessor+=("$1" "$2"); fi
}

# A real nvcc is asked about the newest GPU that the command line names.
take_architectures() {
    local rest=$1
    while [[ $rest =~ _([0-9]+)([af]?)(.*) ]]; do
        ((BASH_REMATCH[1] < ${architecture%[af]})) || architecture=${BASH_REMATCH[1]}${BASH_REMATCH[2]}
        rest=${BASH_REMATCH[3]}
    done
}

# The options that are not here only steer code for a GPU.
take_value() {
    local item
    case $1 in
        -o) output=$2 ;;
        -x) language=$2 ;;
        -ccbin) ccbin=${2//\"/} ;;
        -fmad) [[ $2 != false ]] || fuse='' ;;
        -O) [[ $2 != 3 ]] || optimise=-O3 ;; # kernels are always optimised, as by nvcc
        -std) [[ $2 == c++03 || $2 == c++11 ]] && standard=-std=c++14 || standard=-std=$2 ;;
        -I | -isystem) split_list , "$2" && for item in "${items[@]}"; do take_directory "$1" "$item"; done ;;
        -D | -U | -include) preprocessor+=("$1" "$2") ;;
        -default-stream) [[ $2 != per-thread ]] || preprocessor+=(-D CUDA_API_PER_THREAD_DEFAULT_STREAM=1) ;;
        -maxrregcount | -Xptxas | -ftz | -prec-div | -prec-sqrt) for_nvcc+=("$1" "$2") ;; # they change the count of registers
        -gencode | -arch) take_architectures "$2" ;;
        -MF | -MT) depend+=("$1" "$2") ;;
        -optf) die "$2: no such options file" ;;
        -L) split_list , "$2" && linker+=("${items[@]/#/-L}") ;;
        -Xlinker) split_list ', ' "$2" && linker+=("${items[@]/#/-Wl,}") ;;
        -run-args) split_list , "$2" && run_arguments+=("${items[@]}") ;;
        -l)
            split_list , "$2"
            for item in "${items[@]}"; do
                case $item in # a program that really uses one of CUDA's libraries is stopped at its header
                    cuda* | cublas* | cufft* | curand* | cusparse* | cusolver* | culibos | npp* | nvToolsExt | nvrtc*) ;;
                    *) linker+=("-l$item") ;;
                esac
            done ;;
        -Xcompiler)
            split_list ', ' "${2//[\"\']/}"
            for item in "${items[@]}"; do
                case $item in
                    '' | -std=* | -O[012gs] | -pedantic* | -Wpedantic) ;; # these would apply to the rewritten kernels too
                    -[lL]*) linker+=("$item") ;;
                    -I?*) take_directory -I "${item#-I}" ;;
                    -[DU]?*) preprocessor+=("$item") ;;
                    *) compiler+=("$item") ;;
                esac
            done ;;
    esac
}

take_word() {
    case $1 in
        -h | --help) usage && exit ;;
        -V | --version) print_version && exit ;;
        -code-ls | --list-gpu-code) echo sm_80 && exit ;;
        -arch-ls | --list-gpu-arch) echo compute_80 && exit ;;
        -v | --verbose) verbose=yes ;;
        --sanitize) sanitize=yes ;;
        --check | --check=traffic | --check=trace | --check=trace,traffic | --check=traffic,names) check=$1 ;;
        --check=debug) check=$1 ;;
        --profile) check=--check=traffic reporter=profile ;; # to nvcc, this is a second name for -pg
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
        -G | --device-debug) compiler+=(-g -O0) for_nvcc+=("$1") ;;
        -w | --disable-warnings) compiler+=(-w) ;;
        -pg) compiler+=(-pg) ;;
        -ptx | --ptx | -cubin | --cubin | -fatbin | --fatbin) needs_gpu "$1 asks for GPU code" ;;
        -forward-unknown-* | --forward-unknown-*) forward_unknown=yes ;;
        -m64 | -t[0-9]* | -link | --link | -keep | --keep | -res-usage | --resource-usage) ;;
        -use_fast_math | --use_fast_math) for_nvcc+=("$1") ;;
        -Wno-deprecated-* | --Wno-deprecated-* | -Wreorder | -restrict | --restrict) ;;
        -expt-* | --expt-* | -extended-lambda | --extended-lambda) for_nvcc+=("$1") ;;
        -*allow-unsupported-compiler | -save-temps | --save-temps | -*display-error-number | -Wext-lambda-captures-this) ;;
        -*extra-device-vectorization | -src-in-ptx | --source-in-ptx | -dlto | --dlink-time-opt) ;;
        -*)
            ! takes_value "$1" || die "option '$1' needs a value"
            unknown+=("$1") ;;
        *) inputs+=("$1") ;;
    esac
}

own=()
while (($#)) && [[ $1 != -- ]]; do own+=("$1") && shift; done
read_command_line take_value take_word "${own[@]}"
if (($#)); then mode=project project=("${@:2}"); fi
[[ $forward_unknown || ${#unknown[@]} == 0 ]] || die "unknown option '${unknown[0]}' (the host compiler's go after -Xcompiler)"
compiler+=("${unknown[@]}")
[[ ! $sanitize || ! $check ]] || die "--sanitize and --$reporter cannot be combined"
[[ $language == ?(c|c++|cu) ]] || die "-x takes c, c++ or cu, not '$language'"

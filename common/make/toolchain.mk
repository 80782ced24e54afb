# Finds the compilers and settles their flags. Any of these can be given to make:
#   NVCC       path of nvcc, or `none` to build for the host executor alone
#   CUDA_HOME  where to look for nvcc
#   CXX        the host compiler, also for nvcc
#   ARCH       compute capabilities, such as 80 or "75 90"
#   VARIANT    the directory under build/; `asan` turns on ASan and UBSan
#   WERROR=1   warnings are errors
#
# Every Makefile is one level below the root and names all files as ../DIRECTORY/FILE. So objects and
# dependency files are valid from every directory, and spaces in the checkout's path never reach make.

MAKEFLAGS += --no-builtin-rules --no-print-directory
SHELL := bash
include ../common/make/rpath.mk

# These hold users' text (see student.mk). To export them, make would expand it.
unexport NAME TEAM PROFESSOR SRC DATA RESULTS

comma := ,

VARIANT ?= release
BUILD := ../build/$(VARIANT)
VERSION := $(shell cat ../VERSION)

ifeq ($(VARIANT),asan)
  override NVCC := none
  OPTIMISE := -O1 -g1 -fno-omit-frame-pointer
  SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
else
  OPTIMISE := -O3
endif

# A login node has no GPU to ask, so a plain build is for the courses' cards: P100, T4, A100 and H100.
CARDS := 60 75 80 90
# The demo builds only what it runs here, unless that would undo a plain build or overrule the user.
FOR_DEMO ?= $(if $(filter-out demo,$(MAKECMDGOALS)),,$(MAKECMDGOALS))
ifneq ($(FOR_DEMO),)
  ifeq ($(ARCH)$(filter command,$(origin NVCC))$(wildcard $(BUILD)/plain),)
    DEMO_CARD := $(shell ../common/make/demo-card $(CARDS))
  endif
endif

ifeq ($(DEMO_CARD),cpu)
  override NVCC := none
else ifeq ($(NVCC),)
  ifeq ($(origin CUDA_HOME),command line)
    override NVCC := $(or $(wildcard $(CUDA_HOME)/bin/nvcc),$(error CUDA_HOME=$(CUDA_HOME) has no bin/nvcc))
  else
    override NVCC := $(or $(shell ../scripts/where nvcc),none)
  endif
endif
HAVE_NVCC := $(filter-out none,$(NVCC))

WARNINGS := -Wall -Wextra -Wshadow $(if $(WERROR),-Werror)
# Without contraction, only an explicit fmaf is fused. With that and x86-64's char, results are the same on every machine.
HOST_FLAGS := $(OPTIMISE) $(WARNINGS) -ffp-contract=off -fsigned-char -pthread
CXX_FLAGS := -std=c++17 -I.. $(HOST_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CXXFLAGS)
EXECUTOR_HEADERS := -I../executor/include
EXECUTOR_FLAGS := $(EXECUTOR_HEADERS) -fno-strict-aliasing -Wno-unknown-pragmas
# The executor drops __launch_bounds__, which may be a constant's only use.
ifneq ($(findstring clang,$(CXX)),)
  EXECUTOR_FLAGS += -Wno-unused-const-variable
else
  # The course's kernels are small. They are written for a GPU, where a short branch costs no wrong guess.
  COURSE_KERNEL_FLAGS := -DCUDA_HOST_SMALL_KERNELS -ftree-loop-if-convert
endif

ifneq ($(HAVE_NVCC),)
  offered := $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code))
  ifeq ($(offered),)
    $(error NVCC=$(NVCC) does not run, or is older than CUDA 11.2; NVCC=none builds for the CPU alone)
  endif
  wanted := $(patsubst sm_%,%,$(subst .,,$(subst $(comma), ,$(ARCH))))
  ARCHS := $(filter $(or $(wanted),$(filter $(DEMO_CARD),$(offered)),$(CARDS)),$(offered))
  ifneq ($(filter-out $(offered),$(wanted)),)
    $(error $(NVCC) cannot build for ARCH=$(ARCH); it offers $(offered))
  endif
  NVCC_HOST := -ccbin $(lastword $(filter-out -%,$(CXX)))
  NVCC_FLAGS := -std=c++17 -I.. -O3 -lineinfo $(NVCC_HOST) $(HOST_FLAGS:%=-Xcompiler %) \
      -Wno-deprecated-gpu-targets $(if $(WERROR),-Werror all-warnings) $(filter-out -O%,$(CPPFLAGS)) $(NVCCFLAGS)
  # The command may be a link or a wrapper, so only nvcc itself knows where its headers and libraries are.
  cuda_top = $(shell $(NVCC) $(NVCC_HOST) --dryrun -x cu -E /dev/null 2>&1 | sed -n 's/^.. TOP=//p')
endif

# A compiler from a module brings a libstdc++ that is newer than the system's.
CXX_RUNTIME = $(call link_from,$(dir $(realpath $(shell $(CXX) -print-file-name=libstdc++.so.6))))

# The executables of this variant: for the GPU, if there is an nvcc, and for the host executor.
SIDES := $(if $(HAVE_NVCC),gpu $(if $(DEMO_CARD),,cpu),cpu)

# V=1 shows the commands. `make bench` keeps stdout for its table.
Q := $(if $(V),,@)
say = $(if $(V),,@printf '  %-6s %s\n' '$(1)' '$(patsubst ../%,%,$(2))'$(if $(filter bench,$(MAKECMDGOALS)), >&2))

# $(call quote,TEXT) is one word to the shell.
quote = '$(subst ','\'',$(1))'

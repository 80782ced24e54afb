# Finds OpenCV and, if they are there, FFmpeg's libraries. These can be given to make:
#   OPENCV_ROOT  the prefix that holds include/opencv4, and lib or lib64
#   FFMPEG       0 builds with OpenCV alone; 1 insists on FFmpeg's libraries

PKG_CONFIG ?= pkg-config
# Both pkgconf and the original pkg-config know this way to name the system's folders too.
pkg_config = PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 $(PKG_CONFIG)
include ../common/make/rpath.mk
flag_values = $(patsubst $(1)%,%,$(filter $(1)%,$(2)))

# $(call above,PATHS) are the prefixes that their directories lie in, such as that of lib64/cmake/opencv4.
above = $(shell echo '$(subst ',,$(subst :, ,$(1)))' | sed -E 's,/(bin|include(/opencv4)?|lib(64)?(/cmake/opencv4)?)/?( |$$), ,g')

# The prefixes to try, in order. A module may set any of these variables.
ifneq ($(OPENCV_ROOT),)
  prefixes := $(OPENCV_ROOT)
  OPENCV_SEARCH := OPENCV_ROOT=$(OPENCV_ROOT) does not hold its headers and libraries
else
  loaded := $(EBROOTOPENCV) $(OPENCV_DIR) $(OPENCV_HOME) $(subst :, ,$(CMAKE_PREFIX_PATH)) $(CONDA_PREFIX)
  on_paths := $(PATH) $(CPATH) $(CPLUS_INCLUDE_PATH) $(LIBRARY_PATH) $(LD_LIBRARY_PATH)
  prefixes := $(loaded) $(filter-out /usr,$(call above,$(loaded) $(on_paths))) pkg-config /usr/local /usr
  OPENCV_SEARCH := neither pkg-config nor the usual places have it (OPENCV_ROOT=DIR names another)
endif

opencv_package := $(shell $(pkg_config) --cflags-only-I --libs-only-L opencv4 2>/dev/null)
header_places = $(if $(filter pkg-config,$(1)),$(call flag_values,-I,$(opencv_package)),$(1)/include/opencv4 $(1)/include)
library_places = $(if $(filter pkg-config,$(1)),$(call flag_values,-L,$(opencv_package)),$(1)/lib64 $(1)/lib $(1)/lib/*-linux-gnu)
holding = $(patsubst %/$(2),%,$(firstword $(wildcard $(addsuffix /$(2),$(1)))))
headers_in = $(call holding,$(call header_places,$(1)),opencv2/videoio.hpp)
libraries_in = $(call holding,$(call library_places,$(1)),libopencv_videoio.so)

prefix := $(firstword $(foreach place,$(prefixes),$(and $(call headers_in,$(place)),$(call libraries_in,$(place)),$(place))))
ifeq ($(prefix),)
  MISSING += opencv
else
  opencv_headers := $(abspath $(call headers_in,$(prefix)))
  opencv_libraries := $(abspath $(call libraries_in,$(prefix)))
  FLAGS += -isystem $(opencv_headers)
  HANDIN_MAKE_FLAGS += OPENCV_ROOT=$(patsubst %/include,%,$(opencv_headers:%/opencv4=%))
endif

# An FFmpeg beside OpenCV comes first: it is the one that OpenCV itself loads. One from elsewhere may not suit
# the compiler (conda's and the system's), so it has to build a small program before it counts as found.
ffmpeg_package = $(shell PKG_CONFIG_PATH="$(opencv_libraries)/pkgconfig:$$PKG_CONFIG_PATH" $(pkg_config) $(1) \
    'libavcodec >= 58' libavformat libavutil libswscale 2>/dev/null)
ifneq ($(FFMPEG),0)
  ffmpeg_found := $(call ffmpeg_package,--libs)
  ffmpeg_folders := $(abspath $(call flag_values,-L,$(ffmpeg_found)))
  FFMPEG_FLAGS := $(patsubst -I%,-isystem %,$(call ffmpeg_package,--cflags))
  FFMPEG_LIBS := $(filter -l%,$(ffmpeg_found))
  ffmpeg_builds = $(shell echo 'int main() { return avformat_version() == 0; }' | $(CXX) -x c $(FFMPEG_FLAGS) \
      -include libavformat/avformat.h - $(call link_from,$(ffmpeg_folders)) $(FFMPEG_LIBS) -o /dev/null 2>/dev/null && echo yes)
  ifeq ($(and $(FFMPEG_LIBS),$(ffmpeg_builds)),)
    FFMPEG_LIBS :=
    ffmpeg_folders :=
  endif
endif
ifeq ($(FFMPEG)$(FFMPEG_LIBS),1)
  $(error FFMPEG=1, but $(PKG_CONFIG) finds no libavcodec, libavformat and libswscale (FFmpeg 4 or later) that $(CXX) can use)
endif

LIBS += $(call link_from,$(opencv_libraries) $(ffmpeg_folders)) -lopencv_videoio -lopencv_core $(FFMPEG_LIBS) -ldl
MISSING_FOR_TESTS += $(if $(shell command -v ffmpeg),,ffmpeg)

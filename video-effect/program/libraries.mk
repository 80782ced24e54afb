# Finds OpenCV and, if they are there, FFmpeg's libraries. These can be given to make:
#   OPENCV_ROOT  the prefix that holds include/opencv4 or include/opencv5, and lib or lib64
#   FFMPEG       0 builds with OpenCV alone; 1 insists on FFmpeg's libraries

PKG_CONFIG ?= pkg-config
# Both pkgconf and the original pkg-config know this way to name the system's folders too.
pkg_config = PKG_CONFIG_ALLOW_SYSTEM_LIBS=1 $(PKG_CONFIG)
include ../common/make/rpath.mk
flag_values = $(patsubst $(1)%,%,$(filter $(1)%,$(2)))

opencv := $(shell OPENCV_ROOT='$(OPENCV_ROOT)' PKG_CONFIG='$(PKG_CONFIG)' ../scripts/where opencv)
ifeq ($(opencv),)
  MISSING += opencv
  WHY_MISSING := video-effect needs OpenCV 4.5 or later, and $(if $(OPENCV_ROOT),OPENCV_ROOT=$(OPENCV_ROOT) does \
      not hold its headers and libraries,neither pkg-config nor the usual places have it (OPENCV_ROOT=DIR names another)).
else
  opencv_headers := $(firstword $(opencv))
  opencv_libraries := $(lastword $(opencv))
  FLAGS += -isystem $(opencv_headers)
  HANDIN_MAKE_FLAGS += OPENCV_ROOT=$(patsubst %/include,%,$(patsubst %/opencv4,%,$(opencv_headers:%/opencv5=%)))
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

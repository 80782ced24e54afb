PROGRAM := video-effect
HANDIN_DRIVER := driver.cpp
SANITIZE_TESTS := *Tiny*
include program/libraries.mk
SOURCE_FOLDERS := program/clips program/$(if $(FFMPEG_LIBS),ffmpeg,no-ffmpeg)
has_npp = $(shell $(NVCC) $(NVCC_HOST) -include nppi_filtering_functions.h -x c++ -E /dev/null >/dev/null 2>&1 && echo yes)
BENCH_LIBS = -lopencv_imgproc $(if $(has_npp),-lnppif -lnppc)
include ../common/make/assignment.mk

$(BIN)/video-effect.gpu.o $(BIN)/video-effect.cpu.o: private FILE_FLAGS += -include $(HERE)/program/serial_fma.h

# Only these files see FFmpeg's headers, so FFMPEG=0 recompiles nothing else.
$(BIN)/program/ffmpeg/%: private FILE_FLAGS += $(FFMPEG_FLAGS)
$(BIN)/bench/decoding.%: private FILE_FLAGS += $(FFMPEG_FLAGS) $(if $(FFMPEG_LIBS),-DHAS_FFMPEG)
$(BIN)/bench/decoding.o: $(BIN)/link.flags

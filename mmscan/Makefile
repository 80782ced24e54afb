PROGRAM := MMScanCUDA
KERNEL_FILE := mmscan.cu
SANITIZE_TESTS := *Tiny*:*TensorCores
include ../common/make/assignment.mk

# The course's flags, G and S reach build_flags.cpp alone, so a change of them compiles one small file.
SHAPE := $(if $(G),-DG=$(G)) $(if $(S),-DS=$(S))
$(BIN)/shape.flags: FORCE
	$(call stamp,$(SHAPE))
$(BIN)/program/build_flags.o: $(BIN)/shape.flags
$(BIN)/program/build_flags.o: private FILE_FLAGS += $(SHAPE)

# $(call course_target,NAME,FLAGS): `make NAME` builds MMScanCUDA.NAME.
define course_target
$(BIN)/program/build_flags.$(1).o: program/build_flags.cpp program/build_flags.h mmscan.h $(BIN)/shape.flags $(BUILD)/cxx.flags
	$$(call say,CXX,$(HERE)/program/build_flags.cpp $(2))
	@mkdir -p $$(@D)
	$(Q)$(CXX) $(CXX_FLAGS) $(SHAPE) $(2) -c $$< -o $$@
$(call program,$(PROGRAM).$(1),$(HERE)/driver.cpp $(filter-out %/build_flags.cpp,$(SOURCES)) $(BIN)/program/build_flags.$(1).o)
.PHONY: $(1)
$(1): $(PROGRAM).$(1)
test-programs: $(BIN)/$(PROGRAM).$(1)
endef

## verb: builds MMScanCUDA.verb, which prints the results
$(eval $(call course_target,verb,-DVERBOSE))
## int: builds MMScanCUDA.int, which reads the matrices from stdin
$(eval $(call course_target,int,-DINTERACTIVE))
## rand: builds MMScanCUDA.rand, which scans random matrices
$(eval $(call course_target,rand,-DRANDOM))
## verb-rand: builds MMScanCUDA.verb-rand, which scans random matrices and prints the results
$(eval $(call course_target,verb-rand,-DVERBOSE -DRANDOM))
## check: builds MMScanCUDA.check, which compares its results with the sequential scan
$(eval $(call course_target,check,-DCHECKING))

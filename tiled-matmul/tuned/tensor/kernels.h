// The steps of the tensor engine. Each function queues its kernels and returns.
#pragma once

#include "../operands.h"
#include "halves.h"

namespace matmul::tensor {

// What the split learns about the input on its way.
struct Survey {
    int not_finite;     // 1 if any value is infinite or NaN
    int fullest_a_row;  // its number of values that are not 0
    int fullest_b_column;
};

// Device memory for the split operands.
class Workspace {
  public:
    explicit Workspace(int n);

    static double bytes(int n);

    void split(const Operands& operands);
    Survey survey() const;  // waits for the split

    SplitMatrix a() const { return {a_k_tiles_.get(), a_exponents_.get(), panel_k_tiles_}; }
    SplitMatrix b() const { return {b_k_tiles_.get(), b_exponents_.get(), panel_k_tiles_}; }

  private:
    int panel_k_tiles_;
    DeviceBuffer<KTile> a_k_tiles_, b_k_tiles_;
    DeviceBuffer<int> a_exponents_, b_exponents_, k_exponents_;
    DeviceBuffer<Survey> survey_;
};

// operands.c = a * b, by warps (sm_80 and up) or by groups of four warps (sm_90 alone).
lab::Launch multiply_with_mma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands);
lab::Launch multiply_with_wgmma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands);

// Whether this build has the instruction for this device.
bool has_mma();
bool has_wgmma();

// All of it: the split, and the fastest product that the device has.
lab::Launch multiply(const Operands& operands, Workspace& workspace);

}  // namespace matmul::tensor

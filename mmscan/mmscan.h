// An inclusive scan of N float matrices of B by B under the product: Y[0] = X[0], Y[n] = Y[n-1] * X[n].
// The matrices lie one after another, each row by row.
#pragma once

// The blocks of a launch and the side of a block, unless the command line says otherwise: make G=500 S=8
#ifndef G
#define G 264
#endif
#ifndef S
#define S 16
#endif

// The sequential baseline.
void MMScan(const float* X, float* Y, int N, int B);

struct PartSeconds {
    double copy_in, phase_1, phase_2, phase_3, copy_out;
};

// Scans on the GPU, from host memory to host memory. `blocks` is G, and `side` is S.
PartSeconds MMScanCUDA(const float* X, float* Y, int N, int B, int blocks, int side);

// Integer division by 0 and INT_MIN / -1 in a kernel.
#include <climits>
#include <cstdio>
__global__ void k(const int* a, const int* b, int* q) {
    int i = threadIdx.x;
    q[2 * i] = a[i] / b[i];
    q[2 * i + 1] = a[i] % b[i];
}
int main() {
    int *a, *b, *q;
    cudaMallocManaged(&a, 16);
    cudaMallocManaged(&b, 16);
    cudaMallocManaged(&q, 32);
    a[0] = 7;
    b[0] = 0;
    a[1] = 0;
    b[1] = 0;
    a[2] = INT_MIN;
    b[2] = -1;
    k<<<1, 3>>>(a, b, q);
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    for (int i = 0; i < 3; i++) printf("%d / %d = %d rest %d\n", a[i], b[i], q[2 * i], q[2 * i + 1]);
}

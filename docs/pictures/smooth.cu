__global__ void smooth(const float* in, float* out, int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
    const float* cell = in + y * width + x;
    const float sum = cell[-width] + cell[-1] + cell[-1] + cell[width];
    out[y * width + x] = sum / 4;
}

int main() {
    const int width = 40, height = 16;
    float *in, *out;
    cudaMallocManaged(&in, width * height * sizeof(float));
    cudaMallocManaged(&out, width * height * sizeof(float));
    for (int i = 0; i < width * height; ++i) in[i] = i % 7;
    smooth<<<dim3(5, 2), dim3(8, 8)>>>(in, out, width, height);
}

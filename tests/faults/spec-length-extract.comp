// An extract past the end of an array is invalid once its length is a constant.
// target-env: vulkan1.1
// spec: 0=2
// expect: 7 7 7 7 7 7 7 7 8
// with: --spec 0=2 => 0 SpecConstant
#version 450
layout(constant_id = 0) const int N = 4;
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint w[]; };
uint[N] fill(uint x) { uint a[N]; for (int i = 0; i < N; i++) a[i] = x + i; return a; }
void main() {
    uint id = gl_LocalInvocationIndex;
    w[id] = N > 3 ? fill(id)[3] : 7u;
}

// Cooperative matrices whose shapes do not fit are multiplied behind a test.
// target-env: vulkan1.3
// tools: current
// spec: 0=8
// with: --freeze-specs => 0 SpecConstant
#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const int K = 16;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, K, gl_MatrixUseA> a;
    coopmat<float, gl_ScopeSubgroup, K, 16, gl_MatrixUseB> b;
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
    coopMatLoad(a, data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, data, 256, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(c, data, 512, 16, gl_CooperativeMatrixLayoutRowMajor);
    if (K == 16)
        c = coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(
            coopmat<float, gl_ScopeSubgroup, K, 16, gl_MatrixUseAccumulator>(1.0));
    coopMatStore(coopMatMulAdd(a, b, c), data, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
}

// A product absorbs the transposes of its factors, unless an output is invariant or it is precise.
// target-env: vulkan1.1
// with: -O => 1 Transpose
#version 450
layout(binding = 0) uniform U { mat4 a, b, c; };
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 exact;
void main() {
    gl_Position = transpose(a) * transpose(b) * p + p * transpose(a);
    precise vec4 q = transpose(c) * p;
    exact = q;
}

// Unrolled loops in an inlined callee, where a continue and a return both pass through a switch.
// target-env: vulkan1.1
// with: -O => 0 Unroll|FunctionCall
// expect: 20c 224 254 1fc 1bc 3ed 1ac 1e4 249 130 22c 248 1a0 1ec 204 164
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Words { uint w[]; };
uint wander(uint x) {
    uint sum = x, i;
    [[unroll]] for (i = 0u; i < 4u; i++) {
        switch ((x + i) % 5u) {
        case 0u: continue;
        case 1u:
            if (x == 5u) return 1000u + sum;
            sum += 7u;
        }
        [[unroll]] for (uint j = 0u; j < 3u; j++) {
            if (j == (x & 3u)) continue;
            if (sum > 40u) break;
            sum = sum * 2u + j;
        }
        if (sum % 7u == 3u) break;
    }
    return sum * 8u + i;
}
void main() { w[gl_LocalInvocationIndex] = wander(w[gl_LocalInvocationIndex]); }

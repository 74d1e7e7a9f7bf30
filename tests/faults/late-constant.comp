// A variable that a loop writes but never changes is a constant, and decides the branches there.
// target-env: vulkan1.1
// expect: 0 2 4 3
// with: -O => 0 IMul
// with: -O => 0 ISub
#version 450
layout(binding = 0) buffer Words { uint words[]; };
void main()
{
    uint mode = 1u, scale = 3u;
    for (uint i = 0u; i < words[3]; i++) {
        if (mode == 1u)
            words[i] += i;
        else
            words[i] -= i * scale;
        mode = 1u;
    }
}

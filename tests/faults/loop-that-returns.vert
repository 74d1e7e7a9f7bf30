// A loop whose first trip always returns is no loop.
// target-env: vulkan1.1
// with: -O => 0 loop|Unreachable
#version 450
layout(location = 0) out int o;
void main() { for (int i = 0; i < 5; ++i) { o = 2; return; } o = 3; }

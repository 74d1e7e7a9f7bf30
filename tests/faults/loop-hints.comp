// With its continue construct lowered, the loop's header runs five times.
// target-env: vulkan1.2
// tools: current
// with: => 1 MaxIterations
// with: --lower continue => 0 MaxIterations|IterationMultiple
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_control_flow_attributes2 : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Words { uint w[]; };
void main() { uint id = gl_LocalInvocationIndex, i = 0u;
 [[max_iterations(4), iteration_multiple(4)]] do { w[id * 4u + i] = i; } while (++i < 4u); }

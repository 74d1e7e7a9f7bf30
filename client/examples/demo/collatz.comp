#version 450
// Replaces each number with the count of Collatz steps that take it to 1.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint max_steps = 1000;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main()
{
    uint n = numbers[gl_GlobalInvocationID.x];
    uint steps = 0;
    while (n > 1 && steps < max_steps) {
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        steps++;
    }
    numbers[gl_GlobalInvocationID.x] = steps;
}

// Edit this while the example runs. While SHINY is false, the vertex stage computes no `shine`.
const bool SHINY = false;
const mat3 PALETTE = mat3(1, 0, 0,
                          0, 1, 0,
                          0, 0, 1);

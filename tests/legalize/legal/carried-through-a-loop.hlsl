// A struct with a texture goes round a loop that tests at its end, and only its other member changes.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    uint steps = 0;
    do
        uv += second.SampleLevel(smooth, uv, 0).xy;
    while (steps++ < (choice & 3));
    return second.Sample(smooth, uv);
}
#else
struct Walker { Texture2D field; float2 at; };

Walker start(float2 uv)
{
    Walker walker;
    walker.field = second;
    walker.at = uv;
    return walker;
}

Walker advance(Walker walker)
{
    walker.at += walker.field.SampleLevel(smooth, walker.at, 0).xy;
    return walker;
}

float4 look(Walker walker) { return walker.field.Sample(smooth, walker.at); }

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Walker walker = start(uv);
    uint steps = 0;
    do
        walker = advance(walker);
    while (steps++ < (choice & 3));
    return look(walker);
}
#endif

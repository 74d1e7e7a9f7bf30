// Buffers as arguments, and an atomic on an image that is one.
#include "../common.hlsli"

StructuredBuffer<float4> colors : register(t5);
RWTexture2D<uint> counts : register(u6);

#ifdef PLAIN
float4 main() : SV_Target
{
    InterlockedAdd(counts[uint2(0, 0)], 3u);
    return colors[choice & 1];
}
#else
float4 fetch(StructuredBuffer<float4> from, uint index) { return from[index]; }
void count(RWTexture2D<uint> into) { InterlockedAdd(into[uint2(0, 0)], 3u); }

float4 main() : SV_Target
{
    count(counts);
    return fetch(colors, choice & 1);
}
#endif

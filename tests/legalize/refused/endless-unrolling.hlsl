// :8: cannot legalize: the texel offset into "first" does not become constant
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 sum = 0;
    [unroll] for (int i = 0; i < 100000000; i++)
        sum += first.SampleLevel(smooth, uv * i, 0, int2(i & 3, 0));
    return sum;
}

// More iterations than -O unrolls.
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 most = -1e30;
#ifdef PLAIN
    most = max(max(most, first.SampleLevel(smooth, uv, 0, int2(0, 0))),
               first.SampleLevel(smooth, uv, 0, int2(1, 0)));
#else
    [unroll] for (int i = 0; i < 200; i++)
        most = max(most, first.SampleLevel(smooth, uv, 0, int2(i / 199, 0)));
#endif
    return most;
}

// :9: cannot legalize: "chosen" may be "second" (line 8) or "first" (line 6), and must be one
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D chosen = first;
    if (choice)
        chosen = second;
    return chosen.Sample(smooth, uv);
}

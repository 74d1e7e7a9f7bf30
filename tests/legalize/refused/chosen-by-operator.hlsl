// :7: cannot legalize: "chosen" may be "first"
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D chosen = choice ? first : second;
    return chosen.Sample(smooth, uv);
}

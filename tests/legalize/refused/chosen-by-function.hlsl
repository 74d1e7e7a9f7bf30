// :14: cannot legalize: "chosen" may be "first" (line 7) or "second" (line 8)
#include "../common.hlsli"

Texture2D choose()
{
    if (choice)
        return first;
    return second;
}

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D chosen = choose();
    return chosen.Sample(smooth, uv);
}

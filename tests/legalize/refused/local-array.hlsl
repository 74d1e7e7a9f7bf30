// :9: cannot legalize: "images" holds resources, and its index does not become constant
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D images[2];
    images[0] = first;
    images[1] = second;
    return images[choice].Sample(smooth, uv);
}

// :9: cannot legalize: "images" holds resources
#include "../common.hlsli"

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D images[4] = many;
    float4 sum = 0;
    for (uint i = 0; i < choice; i++) {
        sum += images[i].SampleLevel(smooth, uv, 0);
        images[1] = first;
    }
    return sum;
}

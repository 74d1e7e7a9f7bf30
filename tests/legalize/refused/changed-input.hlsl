// :7: cannot legalize: what is interpolated, from "color", is no unchanged input
#include "../common.hlsli"

float4 main(float4 color : COLOR) : SV_Target
{
    color *= tint;
    return EvaluateAttributeAtSample(color, 1);
}

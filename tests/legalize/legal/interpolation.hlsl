// Copies, swizzles and elements of inputs are interpolated. At the centroid that changes nothing.
#include "../common.hlsli"

struct Input { float4 color : COLOR; float2 uvs[2] : TEXCOORD; };

#ifdef PLAIN
#define CENTROID(value) (value)
#else
#define CENTROID(value) EvaluateAttributeAtCentroid(value)
#endif

float3 swizzled(float4 color) { return CENTROID(color.zyx); }

float4 main(Input input) : SV_Target
{
    return float4(swizzled(input.color), CENTROID(input.color.w)) +
           CENTROID(input.uvs[1]).xyxy;
}

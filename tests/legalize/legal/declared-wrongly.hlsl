// A built-in is declared twice, and what is unused has no legal form: a uniform outside a block,
// and a built-in of the wrong type.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float4 position : SV_Position) : SV_Target { return position.xyxy * position; }
#else
struct Unused { Texture2D image; int number; };
Unused unused;

float4 main(float4 position : SV_Position, float4 again : SV_Position,
            float2 primitive : SV_PrimitiveID) : SV_Target
{
    return position.xyxy * again;
}
#endif

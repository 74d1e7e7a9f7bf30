// A static resource that one function sets and another reads, twice.
#include "../common.hlsli"

#ifdef PLAIN
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    return first.Sample(smooth, uv) - second.Sample(smooth, uv);
}
#else
static Texture2D current;

void use(Texture2D image) { current = image; }
float4 look(float2 uv) { return current.Sample(smooth, uv); }

float4 main(float2 uv : TEXCOORD) : SV_Target
{
    use(first);
    float4 color = look(uv);
    use(second);
    return color - look(uv);
}
#endif

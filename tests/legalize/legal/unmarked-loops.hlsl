// Only unrolling makes the texture and the offsets constant, and no loop asks for it.
#include "../common.hlsli"

#ifdef PLAIN
#define TAP(image, x) image.SampleLevel(smooth, uv, 0, int2(x, 1))
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    float4 sum = 0;
    for (uint round = 0; round < (choice & 1) + 1; round++)
        sum = sum + TAP(first, -1) + TAP(first, 1) + TAP(second, -1) + TAP(second, 1);
    return sum;
}
#else
float4 main(float2 uv : TEXCOORD) : SV_Target
{
    Texture2D images[2];
    images[0] = first;
    images[1] = second;
    int2 offsets[3];
    for (int k = 0; k < 3; k++)
        offsets[k] = int2(k - 1, 1);

    float4 sum = 0;
    for (uint round = 0; round < (choice & 1) + 1; round++) {
        for (int i = 0; i < 2; i++) {
            [loop] for (int j = 0; j < 3; j++) {
                if (j == 1)
                    continue;
                sum += images[i].SampleLevel(smooth, uv, 0, offsets[j]);
            }
        }
    }
    return sum;
}
#endif

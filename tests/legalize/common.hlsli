// With PLAIN defined, a shader of legal/ computes the same in a way that needs no legalization.
Texture2D first : register(t0);
Texture2D second : register(t1);
Texture2D many[4] : register(t2);
SamplerState smooth : register(s3);
cbuffer Settings : register(b4) { uint choice; float4 tint; };

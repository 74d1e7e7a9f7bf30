// An array of arrays of buffers is laid out row by row.
#include "../common.hlsli"

struct Cell { float4 color; };

#ifdef PLAIN
ConstantBuffer<Cell> grid[6] : register(b5);
#define AT(row, column) grid[(row) * 3 + (column)]
#else
ConstantBuffer<Cell> grid[2][3] : register(b5);
#define AT(row, column) grid[row][column]
#endif

float4 main() : SV_Target { return AT(1, 0).color - AT(choice & 1, 2).color; }

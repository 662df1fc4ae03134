// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One time step of the two-dimensional wave equation, eighth order in space, as in seismic imaging.
 * The hot block updates 32 cells from a 17-point stencil: mostly loads, half of them unaligned.
 */
#include <immintrin.h>
#include <stdint.h>

#define ROWS 8
#define COLUMNS 192
#define RADIUS 4
/* Columns on either side of the field: a whole vector, which keeps its rows aligned. */
#define MARGIN 8
#define PITCH (COLUMNS + 2 * MARGIN)

_Alignas(64) float current[(ROWS + 2 * RADIUS) * PITCH];
_Alignas(64) float previous[ROWS][COLUMNS], courant_squared[ROWS][COLUMNS], next[ROWS][COLUMNS];

/* Central differences for the second derivative; the centre counts once for each axis. */
static const float weights[RADIUS + 1] = { 2 * -205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315,
					   -1.0f / 560 };

void prepare(void)
{
	uint32_t seed = 1;

	for (int i = 0; i < (ROWS + 2 * RADIUS) * PITCH; i++)
		current[i] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
	for (int y = 0; y < ROWS; y++) {
		for (int x = 0; x < COLUMNS; x++) {
			previous[y][x] = (float)(int32_t)(seed *= 0x9e3779b1) * 0x1p-31f;
			courant_squared[y][x] = 0.125f + (float)(seed *= 0x9e3779b1) * 0x1p-35f;
		}
	}
}

__attribute__((target("avx2,fma"), always_inline)) static inline void update_vector(long y, long x)
{
	const float *cell = &current[(y + RADIUS) * PITCH + MARGIN + x];
	__m256 centre = _mm256_load_ps(cell);
	__m256 laplacian = centre * _mm256_set1_ps(weights[0]);
	__m256 coasting =
		_mm256_fmsub_ps(_mm256_set1_ps(2), centre, _mm256_load_ps(&previous[y][x]));

#pragma GCC unroll 4
	for (int r = 1; r <= RADIUS; r++) {
		__m256 across = _mm256_loadu_ps(cell - r) + _mm256_loadu_ps(cell + r);
		__m256 down = _mm256_load_ps(cell - r * PITCH) + _mm256_load_ps(cell + r * PITCH);

		laplacian = _mm256_fmadd_ps(across + down, _mm256_set1_ps(weights[r]), laplacian);
	}
	_mm256_store_ps(
		&next[y][x],
		_mm256_fmadd_ps(laplacian, _mm256_load_ps(&courant_squared[y][x]), coasting));
}

__attribute__((target("avx2,fma"))) long compute(void)
{
#pragma GCC unroll 1
	for (long y = 0; y < ROWS; y++) {
#pragma GCC unroll 1
		for (long x = 0; x < COLUMNS; x += 32) {
			update_vector(y, x);
			update_vector(y, x + 8);
			update_vector(y, x + 16);
			update_vector(y, x + 24);
		}
	}
	return (long)(1000 * next[ROWS - 1][COLUMNS - 1]);
}

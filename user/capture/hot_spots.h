/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a program's samples by the function that they fall in. */
#ifndef ORDO_CAPTURE_HOT_SPOTS_H
#define ORDO_CAPTURE_HOT_SPOTS_H

#include "capture/binary.h"
#include "capture/memory.h"
#include "capture/recording_file.h"

struct hot_spot {
	const struct binary *binary;
	const struct binary_function *function; /* NULL for all of the binary that is in none */
	VEC(u32) samples;			/* each is a distance from the function's entry */
};

/* All zeros is an empty one. */
struct hot_spots {
	VEC(struct binary *) binaries;
	VEC(struct hot_spot) all; /* in the order in which they were first seen */
	u64 samples;
};

/* Returns the spot's index. `entry` gets the address that its function has in the program. */
size_t hot_spots_count(struct hot_spots *spots, const struct mapping *mapping, u64 address,
		       u64 *entry);
/* Whether enough samples so far fell in it for it to be captured and listed. */
bool hot_spot_matters(const struct hot_spots *spots, const struct hot_spot *spot);
/* Why its calls cannot be waited for, or NULL. */
const char *hot_spot_obstacle(const struct hot_spot *spot);
/* Fills all but what is said of its calls. */
void hot_spot_describe(const struct hot_spots *spots, const struct hot_spot *spot,
		       struct hot_function *described);
void hot_spots_free(struct hot_spots *spots);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Captured calls of one function, as data to time it on. The image lies near the program, whose
 * pages become further segments at their own addresses, and each call is one window of the pool.
 */
#ifndef ORDO_EXEC_SCENE_H
#define ORDO_EXEC_SCENE_H

#include "binary/binding.h"
#include "exec/call.h"
#include "exec/image.h"

struct scene_call {
	const struct captured_call *captured;
	double weight; /* its cost over the usual one */
};

/* It borrows the bindings and the calls. */
struct scene {
	const struct bindings *bindings;
	u64 bias; /* that the function's file was loaded with */
	u64 base; /* for images */
	VEC(struct scene_call) calls;

	/*
	 * From scene_fit. The calls that a search sees come first, then those that confirm its
	 * winner, and then those that are only checked.
	 */
	size_t searched, timed;
	u64 repeats, warmup; /* in a sample */
};

/* The calls that one image has. */
struct cast {
	const struct scene *scene;
	size_t first, count;
	bool refills; /* or else there is one, which starts from the snapshot */
};

/* Leaves out a call that cannot share an address space with the earlier ones. */
void scene_add_call(struct scene *scene, const struct captured_call *call);
/* After the last call. Returns false if no room is near enough to the function. */
bool scene_find_base(struct scene *scene);
void scene_free(struct scene *scene);

/* The stub's pool. Its first window repeats the second. */
void scene_fill_pool(const struct cast *cast, struct buffer *pool);
/* Returns false if the pages are too scattered. */
bool scene_add_to_image(const struct cast *cast, struct image *image);
/* What snapshot_digest gives if the call, alone in an image, writes what it did in the program. */
u64 scene_expected_digest(const struct captured_call *call);

#endif

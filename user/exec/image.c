// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/image.h"

u8 *image_bytes(const struct image *image, u64 address)
{
	vec_for_each(segment, &image->segments)
		if (address - segment->address < segment->size && segment->bytes)
			return segment->bytes + (address - segment->address);
	return NULL;
}

void image_free(struct image *image)
{
	vec_for_each(segment, &image->segments)
		free(segment->bytes);
	vec_for_each(import, &image->imports)
		free(import->name);
	vec_free(&image->segments);
	vec_free(&image->imports);
}

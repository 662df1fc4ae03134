// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/snapshot.h"

#include <sys/mman.h>
#include <xxhash.h>

/* Beyond this many scattered pages, Linux would run out of mappings. */
#define MOST_SINGLE_PAGES 8192

static const u8 zero_page[IMAGE_PAGE];

void snapshot_protect(struct snapshot *snapshot, const struct image *image)
{
	size_t pages = 0;

	*snapshot = (struct snapshot){ image };
	vec_for_each(segment, &image->segments) {
		if (segment->access != ACCESS_DATA)
			continue;
		mprotect(image_pointer(segment->address), segment->size, PROT_READ);
		pages += segment->size / IMAGE_PAGE;
	}
	vec_reserve(&snapshot->dirty, pages);
}

static void release(struct snapshot *snapshot, const struct segment *segment, u64 offset, u64 size)
{
	mprotect(image_pointer(segment->address + offset), size, PROT_READ | PROT_WRITE);
	for (u64 at = offset; at < offset + size; at += IMAGE_PAGE)
		snapshot->dirty.at[snapshot->dirty.count++] =
			(struct dirty_page){ segment->address + at,
					     segment->bytes ? segment->bytes + at : zero_page };
}

static void release_all(struct snapshot *snapshot)
{
	snapshot->dirty.count = 0;
	vec_for_each(segment, &snapshot->image->segments)
		if (segment->access == ACCESS_DATA)
			release(snapshot, segment, 0, segment->size);
}

bool snapshot_note_fault(struct snapshot *snapshot, u64 address)
{
	u64 page = address / IMAGE_PAGE * IMAGE_PAGE;

	/* A second fault on a page is an attempt to execute it. */
	if (snapshot->dirty.count > MOST_SINGLE_PAGES)
		return false;
	vec_for_each(dirty, &snapshot->dirty)
		if (dirty->address == page)
			return false;
	vec_for_each(segment, &snapshot->image->segments) {
		if (segment->access != ACCESS_DATA || page - segment->address >= segment->size)
			continue;
		if (snapshot->dirty.count < MOST_SINGLE_PAGES)
			release(snapshot, segment, page - segment->address, IMAGE_PAGE);
		else
			release_all(snapshot);
		return true;
	}
	return false;
}

void snapshot_restore(const struct snapshot *snapshot)
{
	vec_for_each(page, &snapshot->dirty)
		memcpy(image_pointer(page->address), page->original, IMAGE_PAGE);
}

u64 snapshot_digest(const struct snapshot *snapshot)
{
	u64 digest = 0;

	vec_for_each(page, &snapshot->dirty)
		if (memcmp(image_pointer(page->address), page->original, IMAGE_PAGE) != 0)
			digest += XXH3_64bits_withSeed(image_pointer(page->address), IMAGE_PAGE,
						       page->address);
	return digest;
}

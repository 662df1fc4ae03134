// SPDX-License-Identifier: GPL-2.0-or-later
/* Linked programs have this file too, so it needs nothing but libc. */
#include "exec/snapshot.h"

#include <sys/mman.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "exec/image.h"

/* Beyond this many scattered pages Linux would run out of mappings, so the rest go in chunks. */
#define MOST_SINGLE_PAGES 8192
#define CHUNK_PAGES 512

bool snapshot_add(struct snapshot *snapshot, u64 address, u64 size)
{
	if (snapshot->range_count == SNAPSHOT_RANGES)
		return false;
	snapshot->ranges[snapshot->range_count++] =
		(struct snapshot_range){ address, size / IMAGE_PAGE, snapshot->pages };
	snapshot->pages += size / IMAGE_PAGE;
	return true;
}

int snapshot_protect(struct snapshot *snapshot)
{
	size_t pages = snapshot->pages + 1;
	u8 *room = mmap(NULL, pages * (IMAGE_PAGE + sizeof(struct dirty_page) + 1),
			PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (room == MAP_FAILED)
		return -errno;
	snapshot->originals = room;
	snapshot->dirty = (void *)(room + pages * IMAGE_PAGE);
	snapshot->is_dirty = (u8 *)(snapshot->dirty + pages);
	for (size_t i = 0; i < snapshot->range_count; i++)
		mprotect(image_pointer(snapshot->ranges[i].address),
			 snapshot->ranges[i].pages * IMAGE_PAGE, PROT_READ);
	return 0;
}

static void release(struct snapshot *snapshot, const struct snapshot_range *range, u64 first,
		    u64 end)
{
	u8 *start = image_pointer(range->address);

	for (u64 page = first; page < end; page++) {
		u64 number = range->first_page + page;

		if (snapshot->is_dirty[number])
			continue;
		snapshot->is_dirty[number] = true;
		snapshot->dirty[snapshot->dirty_count++] =
			(struct dirty_page){ start + page * IMAGE_PAGE,
					     memcpy(snapshot->originals + number * IMAGE_PAGE,
						    start + page * IMAGE_PAGE, IMAGE_PAGE) };
	}
	mprotect(start + first * IMAGE_PAGE, (end - first) * IMAGE_PAGE, PROT_READ | PROT_WRITE);
}

bool snapshot_note_fault(struct snapshot *snapshot, u64 address)
{
	u64 chunk = snapshot->dirty_count < MOST_SINGLE_PAGES ? 1 : CHUNK_PAGES;

	for (size_t i = 0; i < snapshot->range_count; i++) {
		const struct snapshot_range *range = &snapshot->ranges[i];
		u64 page = (address - range->address) / IMAGE_PAGE, first = page / chunk * chunk;

		/* A second fault on a page is an attempt to execute it. */
		if (page >= range->pages || snapshot->is_dirty[range->first_page + page])
			continue;
		release(snapshot, range, first, MIN(first + chunk, range->pages));
		return true;
	}
	return false;
}

void snapshot_restore(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->dirty_count; i++)
		memcpy(snapshot->dirty[i].present, snapshot->dirty[i].original, IMAGE_PAGE);
}

u64 snapshot_digest_page(const u8 *bytes, u64 address)
{
	return XXH3_64bits_withSeed(bytes, IMAGE_PAGE, address);
}

u64 snapshot_digest(const struct snapshot *snapshot)
{
	u64 digest = 0;

	for (const struct dirty_page *page = snapshot->dirty;
	     page < snapshot->dirty + snapshot->dirty_count; page++)
		if (memcmp(page->present, page->original, IMAGE_PAGE) != 0)
			digest += snapshot_digest_page(page->present, (uintptr_t)page->present);
	return digest;
}

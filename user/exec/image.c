// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/image.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* In an entry of /proc/self/pagemap. */
#define PAGE_PRESENT BIT(63)
#define PAGE_SWAPPED BIT(62)
#define PAGE_OF_FILE BIT(61)

u8 *image_bytes(const struct image *image, u64 address)
{
	vec_for_each(segment, &image->segments)
		if (address - segment->address < segment->size && segment->bytes)
			return segment->bytes + (address - segment->address);
	return NULL;
}

u8 *image_allocate(u64 size)
{
	void *bytes = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (bytes != MAP_FAILED)
		return bytes;
	notice("out of memory");
	exit(EXIT_FAILURE);
}

static bool map_overlay(const struct overlay *overlay, void *start)
{
	return mmap(start, overlay->size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, overlay->file,
		    (off_t)overlay->offset) == start;
}

void image_add_overlay(struct image *image, struct overlay overlay)
{
	vec_push(&image->overlays, overlay);
	map_overlay(&overlay, image_bytes(image, overlay.address));
}

void image_visit_written(const u8 *bytes, u64 size,
			 void (*visit)(u64 offset, u64 size, void *context), void *context)
{
	size_t pages = size / IMAGE_PAGE, first = 0;
	u64 *entries = xcalloc(pages + 1, sizeof(u64));
	int map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	ssize_t got = pread(map, entries, pages * sizeof(u64),
			    (off_t)((uintptr_t)bytes / IMAGE_PAGE * sizeof(u64)));

	for (size_t page = MAX(got, 0) / sizeof(u64); page < pages; page++)
		entries[page] = PAGE_PRESENT;
	for (size_t page = 0; page <= pages; page++) {
		if (entries[page] & (PAGE_PRESENT | PAGE_SWAPPED) &&
		    !(entries[page] & PAGE_OF_FILE))
			continue;
		if (page > first)
			visit(first * IMAGE_PAGE, (page - first) * IMAGE_PAGE, context);
		first = page + 1;
	}
	close(map);
	free(entries);
}

static void copy_pages(u64 offset, u64 size, void *context)
{
	const struct segment *segment = context;

	memcpy(image_pointer(segment->address + offset), segment->bytes + offset, size);
}

/* Code and constants stay writable, since patches change them between jobs. */
int image_map(const struct image *image)
{
	vec_for_each(segment, &image->segments) {
		void *start = image_pointer(segment->address);
		int access =
			PROT_READ | PROT_WRITE | (segment->access == ACCESS_CODE ? PROT_EXEC : 0);

		if (segment->size &&
		    mmap(start, segment->size, access,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_NORESERVE, -1,
			 0) != start)
			return -errno;
	}
	vec_for_each(overlay, &image->overlays)
		if (!map_overlay(overlay, image_pointer(overlay->address)))
			return -errno;
	vec_for_each(segment, &image->segments)
		if (segment->bytes)
			image_visit_written(segment->bytes, segment->size, copy_pages, segment);
	return 0;
}

void image_free(struct image *image)
{
	vec_for_each(segment, &image->segments)
		if (segment->bytes)
			munmap(segment->bytes, segment->size + 1);
	vec_for_each(import, &image->imports)
		free(import->name);
	vec_free(&image->segments);
	vec_free(&image->overlays);
	vec_free(&image->imports);
}

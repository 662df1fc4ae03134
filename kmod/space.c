// SPDX-License-Identifier: GPL-2.0
/*
 * The page tables are the only index of a space's pages, and the processor keeps the list of
 * written ones in their accessed and dirty bits. Those bits are never cleared: setting one again
 * would cost the payload a microcode assist in the middle of a measurement.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/xxhash.h>

#include "space.h"

/* An image too large for the machine is an error for its client, not a job for the OOM killer. */
#define GFP_SPACE (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

#define LEVEL_BITS (PMD_SHIFT - PAGE_SHIFT)
#define TABLE_FLAGS (_PAGE_PRESENT | _PAGE_USER | _PAGE_RW)
#define PAGE_FLAGS (_PAGE_PRESENT | _PAGE_USER | _PAGE_ACCESSED)

static const u64 access_flags[] = {
	[ORDO_CODE] = PAGE_FLAGS,
	[ORDO_CONSTANT] = PAGE_FLAGS | _PAGE_NX,
	[ORDO_DATA] = PAGE_FLAGS | _PAGE_NX | _PAGE_RW,
	[ORDO_SCRATCH] = PAGE_FLAGS | _PAGE_NX | _PAGE_RW | _PAGE_DIRTY,
};

static void *new_page(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? NULL : (void *)get_zeroed_page(GFP_SPACE);
}

static void *target_of(u64 entry)
{
	return __va(entry & PTE_PFN_MASK);
}

static u64 *slot_in(u64 *table, u64 address, unsigned int shift)
{
	return &table[(address >> shift) % PTRS_PER_PTE];
}

/* Finds the entry that covers 1 << @last bytes at a mapped address. */
static u64 *walk(const struct ordo_space *space, u64 address, unsigned int last)
{
	u64 *table = space->root;

	for (unsigned int shift = PGDIR_SHIFT; shift > last; shift -= LEVEL_BITS)
		table = target_of(*slot_in(table, address, shift));
	return slot_in(table, address, last);
}

static void *bytes_at(const struct ordo_space *space, u64 address)
{
	return target_of(*walk(space, address, PAGE_SHIFT)) + offset_in_page(address);
}

static int map_page(struct ordo_space *space, u64 address, u64 flags)
{
	u64 *table = space->root;

	for (unsigned int shift = PGDIR_SHIFT; shift >= PAGE_SHIFT; shift -= LEVEL_BITS) {
		u64 *entry = slot_in(table, address, shift);

		if (!*entry) {
			void *page = new_page();

			if (!page)
				return -ENOMEM;
			*entry = __pa(page) | (shift == PAGE_SHIFT ? flags : TABLE_FLAGS);
		}
		table = target_of(*entry);
	}
	return 0;
}

static int map_segment(struct ordo_space *space, unsigned int index)
{
	const struct ordo_extent *segment = &space->layout.segments[index];
	int err = 0;

	if (segment->access == ORDO_DATA) {
		space->snapshots[index] =
			kvcalloc(segment->size / PAGE_SIZE, sizeof(void *), GFP_KERNEL_ACCOUNT);
		if (!space->snapshots[index])
			return -ENOMEM;
	}
	for (u64 offset = 0; !err && offset < segment->size; offset += PAGE_SIZE)
		err = map_page(space, segment->address + offset, access_flags[segment->access]);
	return err;
}

/* Counts data twice, for its snapshot. */
static bool fits_in_memory(const struct ordo_layout *layout)
{
	u64 size = 0;

	for (unsigned int i = 0; i < layout->segment_count; i++)
		size += layout->segments[i].size << (layout->segments[i].access == ORDO_DATA);
	return size / PAGE_SIZE < si_mem_available();
}

struct ordo_space *ordo_space_create(const struct ordo_layout *layout)
{
	struct ordo_space *space;

	BUILD_BUG_ON(ORDO_PAGE != PAGE_SIZE);
	if (!fits_in_memory(layout))
		return NULL;
	space = kzalloc(sizeof(*space), GFP_KERNEL_ACCOUNT);
	if (!space)
		return NULL;
	space->layout = *layout;
	space->root = new_page();
	if (!space->root)
		goto fail;
	for (unsigned int i = 0; i < layout->segment_count; i++)
		if (map_segment(space, i))
			goto fail;
	return space;
fail:
	ordo_space_free(space);
	return NULL;
}

static void free_table(u64 *table, unsigned int entries, unsigned int shift)
{
	for (unsigned int i = 0; i < entries; i++) {
		if (table[i] && shift == PAGE_SHIFT)
			free_page((unsigned long)target_of(table[i]));
		else if (table[i])
			free_table(target_of(table[i]), PTRS_PER_PTE, shift - LEVEL_BITS);
	}
	free_page((unsigned long)table);
	cond_resched();
}

static void free_snapshot(void **pages, size_t count)
{
	for (size_t i = 0; pages && i < count; i++) {
		free_page((unsigned long)pages[i]);
		cond_resched();
	}
	kvfree(pages);
}

void ordo_space_free(struct ordo_space *space)
{
	if (!space)
		return;
	for (unsigned int i = 0; i < space->layout.segment_count; i++)
		free_snapshot(space->snapshots[i], space->layout.segments[i].size / PAGE_SIZE);
	if (space->root)
		free_table(space->root, KERNEL_PGD_BOUNDARY, PGDIR_SHIFT);
	kfree(space);
}

static size_t part_in_page(u64 address, size_t size)
{
	return min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
}

int ordo_space_write(struct ordo_space *space, u64 address, const void *bytes, size_t size)
{
	const struct ordo_extent *segment = ordo_find_segment(&space->layout, address, size);
	void **snapshot = space->snapshots[segment - space->layout.segments];

	for (size_t part; size; address += part, bytes += part, size -= part) {
		part = part_in_page(address, size);
		if (snapshot) {
			void **page = &snapshot[(address - segment->address) / PAGE_SIZE];

			*page = *page ?: new_page();
			if (!*page)
				return -ENOMEM;
			memcpy(*page + offset_in_page(address), bytes, part);
		}
		memcpy(bytes_at(space, address), bytes, part);
	}
	return 0;
}

void ordo_space_read(const struct ordo_space *space, u64 address, void *bytes, size_t size)
{
	for (size_t part; size; address += part, bytes += part, size -= part) {
		part = part_in_page(address, size);
		memcpy(bytes, bytes_at(space, address), part);
	}
}

typedef u64 page_visitor(u64 address, void *page, const void *snapshot);

static u64 visit_segment(const struct ordo_space *space, unsigned int index, page_visitor *visit)
{
	const struct ordo_extent *segment = &space->layout.segments[index];
	u64 end = segment->address + segment->size, sum = 0;

	for (u64 address = segment->address, next; address < end; address = next) {
		u64 directory = *walk(space, address, PMD_SHIFT);
		u64 *entry = slot_in(target_of(directory), address, PAGE_SHIFT);
		void **snapshot =
			&space->snapshots[index][(address - segment->address) / PAGE_SIZE];

		next = min(end, ALIGN(address + 1, PMD_SIZE));
		if (!(directory & _PAGE_ACCESSED))
			continue;
		for (; address < next; address += PAGE_SIZE, entry++, snapshot++)
			if (*entry & _PAGE_DIRTY)
				sum += visit(address, target_of(*entry), *snapshot);
		cond_resched();
	}
	return sum;
}

/* Returns the sum of what @visit returns. */
static u64 visit_written_pages(const struct ordo_space *space, page_visitor *visit)
{
	u64 sum = 0;

	for (unsigned int i = 0; i < space->layout.segment_count; i++)
		if (space->snapshots[i])
			sum += visit_segment(space, i, visit);
	return sum;
}

static u64 restore_page(u64 address, void *page, const void *snapshot)
{
	if (snapshot)
		memcpy(page, snapshot, PAGE_SIZE);
	else
		memset(page, 0, PAGE_SIZE);
	return 0;
}

void ordo_space_restore(struct ordo_space *space)
{
	visit_written_pages(space, restore_page);
}

static u64 digest_page(u64 address, void *page, const void *snapshot)
{
	bool differs =
		snapshot ? memcmp(page, snapshot, PAGE_SIZE) : !!memchr_inv(page, 0, PAGE_SIZE);

	return differs ? xxh64(page, PAGE_SIZE, address) : 0;
}

u64 ordo_space_digest(const struct ordo_space *space)
{
	return visit_written_pages(space, digest_page);
}

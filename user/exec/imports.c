// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "exec/image.h"

/* No process has that much address space, so libc would refuse it too. */
#define IMPOSSIBLE_BYTES BIT(47)

/* Comes just before each block. Space is reused once all that lies above it is free too. */
struct block_header {
	u64 size, used_before, previous, is_free;
};

static struct block_header *header_of(void *block)
{
	return (struct block_header *)block - 1;
}

static void *heap_memalign(size_t alignment, size_t size)
{
	struct heap_header *heap = image_pointer(HEAP_ADDRESS);
	u64 start =
		align_up(heap->used + sizeof(struct block_header), CLAMP(alignment, 16, BIT(24)));
	void *block = image_pointer(HEAP_ADDRESS + start);

	if (size >= IMPOSSIBLE_BYTES)
		return NULL;
	/* Given NULL, careful code would have its error path measured in place of its work. */
	if (start > heap->limit || size > heap->limit - start)
		*(volatile u8 *)image_pointer(HEAP_FULL_ADDRESS) = 0;
	*header_of(block) = (struct block_header){ size, heap->used, heap->last };
	heap->used = start + size;
	heap->last = HEAP_ADDRESS + start;
	return block;
}

static void *heap_malloc(size_t size)
{
	return heap_memalign(0, size);
}

static void *heap_calloc(size_t count, size_t size)
{
	size_t total;
	void *block = __builtin_mul_overflow(count, size, &total) ? NULL : heap_malloc(total);

	return block ? memset(block, 0, total) : NULL;
}

static bool is_ours(const void *block)
{
	return (uintptr_t)block - HEAP_ADDRESS < HEAP_MAX_BYTES;
}

/* A block that libc itself allocated, as in getline, is left alone. */
static void heap_free(void *block)
{
	struct heap_header *heap = image_pointer(HEAP_ADDRESS);

	if (!is_ours(block))
		return;
	header_of(block)->is_free = true;
	while (heap->last && header_of(image_pointer(heap->last))->is_free) {
		heap->used = header_of(image_pointer(heap->last))->used_before;
		heap->last = header_of(image_pointer(heap->last))->previous;
	}
}

static void *heap_realloc(void *old, size_t size)
{
	void *block;

	if (old && !is_ours(old))
		return realloc(old, size);
	block = heap_malloc(size);
	if (block && old) {
		memcpy(block, old, MIN(size, header_of(old)->size));
		heap_free(old);
	}
	return block;
}

static int heap_posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = heap_memalign(alignment, size);
	return *block ? 0 : ENOMEM;
}

static char *heap_strdup(const char *string)
{
	char *copy = heap_malloc(strlen(string) + 1);

	return copy ? memcpy(copy, string, strlen(string) + 1) : NULL;
}

/* The exit handlers of this process are not the kernel's to run. */
static void leave(int status)
{
	fflush(stdout);
	_exit(status);
}

static int ignore_exit_handler(void)
{
	return 0;
}

static const struct {
	const char *name;
	void *address;
	bool uses_heap;
} replacements[] = {
	{ "malloc", heap_malloc, true },
	{ "calloc", heap_calloc, true },
	{ "realloc", heap_realloc, true },
	{ "aligned_alloc", heap_memalign, true },
	{ "memalign", heap_memalign, true },
	{ "posix_memalign", heap_posix_memalign, true },
	{ "strdup", heap_strdup, true },
	{ "free", heap_free },
	/* C++'s operators new and delete. */
	{ "_Znwm", heap_malloc, true },
	{ "_Znam", heap_malloc, true },
	{ "_ZdlPv", heap_free },
	{ "_ZdaPv", heap_free },
	{ "_ZdlPvm", heap_free },
	{ "_ZdaPvm", heap_free },
	{ "exit", leave },
	{ "atexit", ignore_exit_handler },
	{ "__cxa_atexit", ignore_exit_handler },
};

static u64 data_size_at(const void *address)
{
	const ElfW(Sym) *entry = NULL;
	Dl_info info;

	if (!dladdr1(address, &info, (void **)&entry, RTLD_DL_SYMENT) || !entry)
		return 0;
	return ELF64_ST_TYPE(entry->st_info) == STT_OBJECT ? entry->st_size : 0;
}

struct library_symbol imports_find(const char *name)
{
	static const char *const libraries[] = { "libc.so.6", "libm.so.6", "libgcc_s.so.1",
						 "libmvec.so.1", "libstdc++.so.6" };

	for (size_t i = 0; i < ARRAY_SIZE(replacements); i++)
		if (equals(name, replacements[i].name))
			return (struct library_symbol){ replacements[i].address, 0,
							replacements[i].uses_heap };
	for (size_t i = 0; i < ARRAY_SIZE(libraries); i++) {
		void *library = dlopen(libraries[i], RTLD_LAZY);
		void *address = library ? dlsym(library, name) : NULL;

		if (address)
			return (struct library_symbol){ address, data_size_at(address) };
	}
	return (struct library_symbol){ 0 };
}

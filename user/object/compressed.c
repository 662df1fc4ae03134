// SPDX-License-Identifier: GPL-2.0-or-later
/* libelf would change the file's own bytes, and Debian 12's does not know zstd. */
#include "object/compressed.h"

#include <zlib.h>
#include <zstd.h>

#include "object/encoding.h"

#define COMPRESSED_WITH_ZSTD 2
#define LARGEST_SECTION ((u64)256 << 20)

static bool expand(u32 method, const u8 *bytes, size_t size, struct buffer *plain)
{
	uLongf length = plain->size;

	if (method == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(plain->bytes, plain->size, bytes, size) == plain->size;
	return method == ELFCOMPRESS_ZLIB &&
	       uncompress(plain->bytes, &length, bytes, size) == Z_OK && length == plain->size;
}

int section_decompress(const struct object *object, struct section *section)
{
	struct cursor cursor = cursor_at(object, section, 0);
	Elf64_Chdr header = { ELFCOMPRESS_ZLIB, .ch_addralign = 1 };
	struct buffer plain = { 0 };
	bool succeeded = false;

	if (section->flags & SHF_COMPRESSED) {
		header.ch_type = (u32)take_integer(&cursor, 8);
		header.ch_size = take_integer(&cursor, 8);
		header.ch_addralign = take_integer(&cursor, 8);
	} else if (starts_with(section->name, ".zdebug")) {
		take(&cursor, strlen("ZLIB"));
		header.ch_size = __builtin_bswap64(take_integer(&cursor, 8));
		memmove(section->name + 1, section->name + 2, strlen(section->name + 1));
	} else {
		return 0;
	}
	if (!cursor.failed && MAX(header.ch_size, header.ch_addralign) <= LARGEST_SECTION) {
		buffer_extend(&plain, header.ch_size);
		succeeded = expand(header.ch_type, section->bytes.bytes + cursor.at,
				   cursor.end - cursor.at, &plain);
	}
	buffer_free(&section->bytes);
	section->bytes = plain;
	section->size = plain.size;
	section->alignment = MAX(header.ch_addralign, 1);
	section->flags &= ~(u64)SHF_COMPRESSED;
	if (!succeeded)
		return fail(EINVAL,
			    "%s: compressed section %s is not zlib or zstd data of at most %d MiB; "
			    "build it without -gz",
			    object->name, section->name, (int)(LARGEST_SECTION >> 20));
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Growable bytes or text, and whole files. */
#ifndef ORDO_BASE_BUFFER_H
#define ORDO_BASE_BUFFER_H

#include "base/base.h"

/* All zeros is an empty buffer. A NUL that `size` does not count follows the contents. */
struct buffer {
	u8 *bytes;
	size_t size, room;
};

/* Appends `size` zeros and returns their address, valid until the buffer next grows. */
u8 *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_truncate(struct buffer *buffer, size_t size);
const char *buffer_text(const struct buffer *buffer);
struct buffer buffer_clone(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Appends everything up to the end of `fd`. Returns a negative errno without reporting it. */
int buffer_read_fd(struct buffer *buffer, int fd, size_t limit);
/* Appends a file of at most `limit` bytes. */
int buffer_read_file(struct buffer *buffer, const char *path, size_t limit);
/* Writes it as a temp_file, so that a failure leaves the old file whole. */
int buffer_write_file(const struct buffer *buffer, const char *path, unsigned int mode);

/* `text` takes 2 * size + 1 characters. */
void print_hex(char *text, const u8 *bytes, size_t size);

/* Writes through short writes and signals. Returns a negative errno without reporting it. */
int write_fully(int fd, const void *bytes, size_t size);

/* Little-endian integers of 1 to 8 bytes, at any alignment. */
static inline u64 load_unsigned(const u8 *bytes, size_t size)
{
	u64 value = 0;

	memcpy(&value, bytes, size);
	return value;
}

static inline s64 load_signed(const u8 *bytes, size_t size)
{
	unsigned int spare = 64 - 8 * size;

	return (s64)(load_unsigned(bytes, size) << spare) >> spare;
}

static inline void store_integer(u8 *bytes, size_t size, u64 value)
{
	memcpy(bytes, &value, size);
}

#endif

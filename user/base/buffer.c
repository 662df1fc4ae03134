// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/temp_file.h"

u8 *buffer_extend(struct buffer *buffer, size_t size)
{
	buffer->bytes = vec_grow(buffer->bytes, &buffer->room, buffer->size + size + 1, 1);
	buffer->size += size;
	return memset(buffer->bytes + buffer->size - size, 0, size + 1);
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_extend(buffer, size), bytes, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	va_start(arguments, format);
	vsnprintf((char *)buffer_extend(buffer, length), length + 1, format, arguments);
	va_end(arguments);
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
	if (size < buffer->size) {
		buffer->size = size;
		buffer->bytes[size] = 0;
	}
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->bytes ? (const char *)buffer->bytes : "";
}

struct buffer buffer_clone(const struct buffer *buffer)
{
	struct buffer clone = { 0 };

	buffer_append(&clone, buffer->bytes, buffer->size);
	return clone;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

int buffer_read_fd(struct buffer *buffer, int fd, size_t limit)
{
	u8 chunk[1 << 16];

	for (;;) {
		ssize_t got = read(fd, chunk, sizeof(chunk));

		if (got == 0)
			return 0;
		if (got < 0 && errno != EINTR)
			return -errno;
		if (got > 0)
			buffer_append(buffer, chunk, got);
		if (buffer->size > limit)
			return -EFBIG;
	}
}

int buffer_read_file(struct buffer *buffer, const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int err = -EFBIG;

	if (fd < 0)
		return fail_errno("cannot open %s", path);
	if (fstat(fd, &status) || (size_t)status.st_size <= limit)
		err = buffer_read_fd(buffer, fd, limit);
	close(fd);
	if (err == -EFBIG)
		return fail(EFBIG, "%s is larger than the limit of %zu MiB", path, limit >> 20);
	if (err)
		return fail(-err, "cannot read %s: %s", path, strerror(-err));
	return 0;
}

int write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const u8 *)bytes + done, size - done);

		if (written < 0 && errno != EINTR)
			return -errno;
		done += MAX(written, 0);
	}
	return 0;
}

int buffer_write_file(const struct buffer *buffer, const char *path, unsigned int mode)
{
	struct temp_file output;
	int err = temp_file_open_as(&output, path, mode);

	if (!err)
		fwrite(buffer_text(buffer), 1, buffer->size, output.file);
	return temp_file_close(&output, err);
}

void print_hex(char *text, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < 2 * size; i++)
		text[i] = "0123456789abcdef"[(bytes[i / 2] >> (i % 2 ? 0 : 4)) & 15];
	text[2 * size] = 0;
}

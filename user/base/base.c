// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void print_notice(const char *cause, const char *format, va_list arguments)
{
	fflush(stdout);
	/* A progress bar may be standing on the line. */
	fputs(isatty(STDERR_FILENO) ? "\r\033[Kordo: " : "ordo: ", stderr);
	vfprintf(stderr, format, arguments);
	if (cause)
		fprintf(stderr, ": %s", cause);
	fputc('\n', stderr);
}

void notice(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_notice(NULL, format, arguments);
	va_end(arguments);
}

void notice_errno(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_notice(strerror(errno), format, arguments);
	va_end(arguments);
}

static void *or_die(void *allocation)
{
	if (!allocation) {
		notice("out of memory");
		_exit(EXIT_FAILURE);
	}
	return allocation;
}

void *xcalloc(size_t count, size_t size)
{
	return or_die(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xmemdup(const void *bytes, size_t size)
{
	void *copy = or_die(malloc(MAX(size, 1)));

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *string)
{
	return or_die(strdup(string));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	if (vasprintf(&string, format, arguments) < 0)
		string = NULL;
	va_end(arguments);
	return or_die(string);
}

void *vec_grow(void *elements, size_t *room, size_t wanted, size_t element_size)
{
	if (elements && wanted <= *room)
		return elements;
	*room = MAX(MAX(wanted, 4), *room * 2);
	return or_die(reallocarray(elements, *room, element_size));
}

bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && equals(string + length - suffix_length, suffix);
}

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

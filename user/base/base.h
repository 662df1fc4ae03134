/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every file needs: integer names, errors, allocation and growable arrays. */
#ifndef ORDO_BASE_BASE_H
#define ORDO_BASE_BASE_H

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SWAP(a, b)                                            \
	do {                                                  \
		__typeof__(a) *swap_a = &(a), *swap_b = &(b); \
		__typeof__(a) swap_held = *swap_a;            \
		*swap_a = *swap_b;                            \
		*swap_b = swap_held;                          \
	} while (0)
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* Visits the set bits of a 64-bit mask, lowest first. */
#define mask_for_each(bit, mask)                                                                 \
	for (u64 bit##_left = (mask), bit; bit##_left && (bit = __builtin_ctzll(bit##_left), 1); \
	     bit##_left &= bit##_left - 1)

static inline u64 align_up(u64 value, u64 alignment)
{
	return (value + alignment - 1) / alignment * alignment;
}

/* Prints one "ordo: ..." line on standard error. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports an error where its cause is known, and evaluates to the negative errno to return. */
#define fail(code, ...) (notice(__VA_ARGS__), -(code))

/* The same for a system call that has just failed: the message ends with errno's text. */
#define fail_errno(...) (notice_errno(__VA_ARGS__), -EIO)
void notice_errno(const char *format, ...) PRINTF_LIKE(1, 2);

/* These never return NULL: running out of memory ends the process. New memory is zeroed. */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *string) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* A growable array. All zeros is an empty one, and growing it moves its elements. */
#define VEC(type)                   \
	struct {                    \
		type *at;           \
		size_t count, room; \
	}

void *vec_grow(void *elements, size_t *room, size_t wanted, size_t element_size)
	__attribute__((returns_nonnull));

#define vec_reserve(vec, wanted) \
	((vec)->at = vec_grow((vec)->at, &(vec)->room, wanted, sizeof(*(vec)->at)))
/* Appends a zeroed element and evaluates to its address. */
#define vec_add(vec)                                                 \
	((__typeof__((vec)->at))(vec_reserve(vec, (vec)->count + 1), \
				 memset(&(vec)->at[(vec)->count++], 0, sizeof(*(vec)->at))))
#define vec_push(vec, value)                             \
	do {                                             \
		__typeof__(*(vec)->at) pushed = (value); \
		*vec_add(vec) = pushed;                  \
	} while (0)
#define vec_last(vec) (&(vec)->at[(vec)->count - 1])
#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->room = 0)
/* Makes `to`, which must own nothing, a shallow copy of `from`. */
#define vec_copy(to, from)                                                    \
	((to)->at = xmemdup((from)->at, (from)->count * sizeof(*(from)->at)), \
	 (to)->count = (to)->room = (from)->count)
#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), compare) : (void)0)
#define vec_for_each(element, vec)                        \
	for (__typeof__(&*(vec)->at) element = (vec)->at; \
	     element && element < (vec)->at + (vec)->count; element++)

static inline bool equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix);

/* Seconds on the monotonic clock. */
double seconds_now(void);

#endif

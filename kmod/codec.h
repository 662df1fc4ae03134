/* SPDX-License-Identifier: GPL-2.0 */
/* MessagePack without floats and extension types. Nothing here allocates. */
#ifndef ORDO_CODEC_H
#define ORDO_CODEC_H

#include "portable.h"

enum ordo_type {
	ORDO_NIL,
	ORDO_BOOL,
	ORDO_UINT, /* any integer from 0 up, however it was encoded */
	ORDO_NEGATIVE,
	ORDO_STR,
	ORDO_BIN,
	ORDO_ARRAY,
	ORDO_MAP,
};

struct ordo_span {
	const u8 *at, *end;
};

struct ordo_value {
	enum ordo_type type;
	u64 number;	       /* a scalar's value, or how many bytes, elements or pairs follow */
	struct ordo_span body; /* those bytes, elements or pairs, borrowed from the input */
};

/*
 * Takes one whole value off the front of @input. Fails with -EBADMSG if it is cut short or of
 * another type, and with -E2BIG if containers nest deeper than ORDO_MAX_DEPTH.
 */
int ordo_decode(struct ordo_span *input, struct ordo_value *value);
bool ordo_is_string(const struct ordo_value *value, const char *string);

/* What does not fit is dropped and sets `overflow`, so that one check at the end is enough. */
struct ordo_writer {
	u8 *bytes;
	size_t size, room;
	bool overflow;
};

void ordo_put_nil(struct ordo_writer *writer);
void ordo_put_bool(struct ordo_writer *writer, bool value);
void ordo_put_uint(struct ordo_writer *writer, u64 value);
void ordo_put_string(struct ordo_writer *writer, const char *string);
/* Returns the @size bytes for the caller to fill, or NULL on overflow. */
u8 *ordo_put_bin(struct ordo_writer *writer, u32 size);
void ordo_put_array(struct ordo_writer *writer, u32 elements);
void ordo_put_map(struct ordo_writer *writer, u32 pairs);
void ordo_put_pair(struct ordo_writer *writer, const char *key, u64 value);

/* For an array whose length is known only afterwards. Returns the mark to end it with. */
size_t ordo_begin_array(struct ordo_writer *writer);
void ordo_end_array(struct ordo_writer *writer, size_t mark, u32 elements);

#endif

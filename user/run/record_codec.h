/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One record of a run log: a msgpack map of plain values and of binary columns. */
#ifndef ORDO_RUN_RECORD_CODEC_H
#define ORDO_RUN_RECORD_CODEC_H

#include "base/buffer.h"
#include "base/json.h"

#define RECORD_MAX_BLOBS 8

struct blob {
	const char *name;
	const void *bytes;
	size_t size;
};

struct record {
	const char *type;
	json_t *members;		     /* may be NULL when writing */
	struct blob blobs[RECORD_MAX_BLOBS]; /* up to the first without a name */
};

void record_pack(const struct record *record, struct buffer *payload);
/* Calls `visit` with a record that borrows the payload. -EBADMSG, unreported, if it is none. */
int record_unpack(const struct buffer *payload, int (*visit)(const struct record *, void *),
		  void *context);
/* An absent blob is empty. */
struct blob record_blob(const struct record *record, const char *name);

#endif

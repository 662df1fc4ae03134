/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Requests to /dev/ordo and its replies, as docs/protocol.md defines them. */
#ifndef ORDO_EXEC_KMOD_DEVICE_H
#define ORDO_EXEC_KMOD_DEVICE_H

#include <msgpack.h>

#include "base/buffer.h"

struct kmod_device {
	int fd;
	msgpack_packer packer; /* appends to `request`, so the structure must not move */
	struct buffer request;
	u8 *reply_bytes;
	msgpack_unpacked reply;
};

/* Functions that take `why` report nothing: the cause and any remedy go there. */
int kmod_device_open(struct kmod_device *device, struct buffer *why);
/* Also for a device that failed to open. */
void kmod_device_close(struct kmod_device *device);

/* Starts a request, to which the caller adds exactly `pairs` more keys and values. */
void kmod_begin(struct kmod_device *device, const char *op, size_t pairs);
void kmod_put_string(struct kmod_device *device, const char *string);
void kmod_put_pair(struct kmod_device *device, const char *key, u64 value);

/*
 * Sends the request. The reply, which is a map, lasts until the next exchange. -ENODATA leaves
 * `why` alone: the events cannot be counted, and the reply has the errno.
 */
int kmod_exchange(struct kmod_device *device, const msgpack_object **reply, struct buffer *why);

/* NULL unless `map` is a map that has `key` with a value of that type. */
const msgpack_object *kmod_get(const msgpack_object *map, const char *key,
			       msgpack_object_type type);
/* 0 if there is none. */
u64 kmod_get_number(const msgpack_object *map, const char *key);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/kmod_device.h"

#include <fcntl.h>
#include <unistd.h>

#include "kmod/protocol.h"
#include "exec/kmod_remedy.h"

static int append(void *buffer, const char *bytes, size_t size)
{
	buffer_append(buffer, bytes, size);
	return 0;
}

int kmod_device_open(struct kmod_device *device, struct buffer *why)
{
	*device = (struct kmod_device){ .fd = open("/dev/" ORDO_DEVICE, O_RDWR | O_CLOEXEC) };
	if (device->fd < 0) {
		int cause = errno;

		kmod_explain_open(cause, why);
		return -cause;
	}
	device->reply_bytes = xcalloc(ORDO_MAX_MESSAGE, 1);
	msgpack_packer_init(&device->packer, &device->request, append);
	return 0;
}

void kmod_device_close(struct kmod_device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	buffer_free(&device->request);
	free(device->reply_bytes);
	msgpack_unpacked_destroy(&device->reply);
}

void kmod_put_string(struct kmod_device *device, const char *string)
{
	msgpack_pack_str_with_body(&device->packer, string, strlen(string));
}

void kmod_put_pair(struct kmod_device *device, const char *key, u64 value)
{
	kmod_put_string(device, key);
	msgpack_pack_uint64(&device->packer, value);
}

void kmod_begin(struct kmod_device *device, const char *op, size_t pairs)
{
	buffer_truncate(&device->request, 0);
	msgpack_pack_map(&device->packer, 2 + pairs);
	kmod_put_pair(device, "version", ORDO_PROTOCOL_VERSION);
	kmod_put_string(device, "op");
	kmod_put_string(device, op);
}

static bool is_string(const msgpack_object *object, const char *string)
{
	return object && object->type == MSGPACK_OBJECT_STR &&
	       object->via.str.size == strlen(string) &&
	       memcmp(object->via.str.ptr, string, object->via.str.size) == 0;
}

const msgpack_object *kmod_get(const msgpack_object *map, const char *key, msgpack_object_type type)
{
	for (size_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
		const msgpack_object_kv *pair = &map->via.map.ptr[i];

		if (pair->val.type == type && is_string(&pair->key, key))
			return &pair->val;
	}
	return NULL;
}

u64 kmod_get_number(const msgpack_object *map, const char *key)
{
	const msgpack_object *value = kmod_get(map, key, MSGPACK_OBJECT_POSITIVE_INTEGER);

	return value ? value->via.u64 : 0;
}

static bool has_string(const msgpack_object *map, const char *key, const char *string)
{
	return is_string(kmod_get(map, key, MSGPACK_OBJECT_STR), string);
}

static int explain_refusal(const msgpack_object *reply, struct buffer *why)
{
	const msgpack_object *message = kmod_get(reply, "message", MSGPACK_OBJECT_STR);

	if (has_string(reply, "error", "event"))
		return -ENODATA;
	buffer_printf(why, "the module refused");
	if (message)
		buffer_printf(why, ": %.*s", (int)message->via.str.size, message->via.str.ptr);
	if (has_string(reply, "error", "version"))
		buffer_printf(why, "; load the one that came with this ordo: sudo rmmod ordo && "
				   "make module && sudo insmod build/module/ordo.ko");
	if (has_string(reply, "error", "core"))
		buffer_printf(why, "; bring a core online, or change --core or --interrupts");
	return -EINVAL;
}

/* One read has room for any reply. After a signal, the next read goes on with the same run. */
static ssize_t read_reply(struct kmod_device *device)
{
	ssize_t size = TEMP_FAILURE_RETRY(read(device->fd, device->reply_bytes, ORDO_MAX_MESSAGE));

	return size < 0 ? -errno : size;
}

int kmod_exchange(struct kmod_device *device, const msgpack_object **reply, struct buffer *why)
{
	int err = write_fully(device->fd, device->request.bytes, device->request.size);
	ssize_t size = err ? err : read_reply(device);
	size_t used = 0;

	if (size < 0) {
		buffer_printf(why, "cannot talk to /dev/" ORDO_DEVICE ": %s", strerror((int)-size));
		return -EIO;
	}
	*reply = &device->reply.data;
	if (msgpack_unpack_next(&device->reply, (char *)device->reply_bytes, size, &used) !=
		    MSGPACK_UNPACK_SUCCESS ||
	    (*reply)->type != MSGPACK_OBJECT_MAP) {
		buffer_printf(why, "/dev/" ORDO_DEVICE " does not answer as ordo's module does");
		return -EPROTO;
	}
	return kmod_get(*reply, "error", MSGPACK_OBJECT_STR) ? explain_refusal(*reply, why) : 0;
}

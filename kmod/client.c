// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "batch.h"
#include "client.h"

struct ordo_client {
	struct mutex lock; /* guards all the rest, against threads that share the file */
	enum {
		IDLE,
		GATHERING,
		RUNNING,
		REPLYING
	} state;

	u8 *request;
	size_t request_size; /* one over the limit stands for any excess, which is not kept */
	struct ordo_request parsed; /* too large for the stack */
	struct ordo_writer reply;
	size_t reply_sent;

	struct ordo_space *space;
	struct ordo_batch batch;
};

static const char *error_name(int err)
{
	switch (err) {
	case -EBADMSG:
		return "malformed";
	case -EPROTONOSUPPORT:
		return "version";
	case -E2BIG:
		return "limit";
	case -ENOEXEC:
		return "order";
	case -ENOMEM:
		return "memory";
	case -ENODEV:
		return "core";
	case -ENODATA:
		return "event";
	default:
		return "invalid";
	}
}

static void clear_reply(struct ordo_client *client)
{
	client->reply.size = 0;
	client->reply.overflow = false;
	client->reply_sent = 0;
}

static void put_error(struct ordo_writer *reply, int err, const struct ordo_why *why)
{
	ordo_put_map(reply, 3 + (err == -ENODATA));
	if (err == -ENODATA)
		ordo_put_pair(reply, "errno", why->perf_errno);
	ordo_put_string(reply, "error");
	ordo_put_string(reply, error_name(err));
	ordo_put_string(reply, "message");
	ordo_put_string(reply, why->text);
	ordo_put_pair(reply, "version", ORDO_PROTOCOL_VERSION);
}

static void put_hello(struct ordo_writer *reply)
{
	ordo_put_map(reply, 3);
	ordo_put_pair(reply, "version", ORDO_PROTOCOL_VERSION);
	ordo_put_string(reply, "features");
	ordo_put_array(reply, 1);
	ordo_put_string(reply, "wide_images");
	ordo_put_pair(reply, "max_timeout_us", ORDO_MAX_TIMEOUT_US);
}

static int start_request(struct ordo_client *client, struct ordo_why *why)
{
	struct ordo_request *request = &client->parsed;
	int err;

	if (client->request_size > ORDO_MAX_MESSAGE)
		return ordo_refuse(why, E2BIG, "a request has at most %d bytes", ORDO_MAX_MESSAGE);
	err = ordo_parse_request(
		(struct ordo_span){ client->request, client->request + client->request_size },
		client->space ? &client->space->layout : NULL, request, why);
	if (err)
		return err;

	switch (request->op) {
	case ORDO_HELLO:
		put_hello(&client->reply);
		break;
	case ORDO_LOAD:
		ordo_space_free(client->space);
		client->space = ordo_space_create(&request->load);
		if (!client->space)
			return ordo_refuse(why, ENOMEM, "too little memory is free for the image");
		ordo_put_map(&client->reply, 0);
		break;
	case ORDO_WRITE:
		if (ordo_space_write(client->space, request->write.address, request->write.bytes,
				     request->write.size))
			return ordo_refuse(why, ENOMEM, "too little memory is free for the data");
		ordo_put_map(&client->reply, 0);
		break;
	case ORDO_RUN:
		ordo_batch_begin(&client->batch, &request->run, client->space, &client->reply);
		client->state = RUNNING;
		break;
	}
	return 0;
}

/* Only a signal makes this fail. Every other error becomes the reply. */
static int answer(struct ordo_client *client)
{
	struct ordo_why why;
	int err = 0;

	if (client->state == GATHERING) {
		clear_reply(client);
		err = start_request(client, &why);
	}
	if (client->state == RUNNING)
		err = ordo_batch_continue(&client->batch, &why);
	if (err == -ERESTARTSYS)
		return err;
	if (!err && client->reply.overflow)
		err = ordo_refuse(&why, E2BIG, "the reply is too long");
	if (err) {
		clear_reply(client);
		put_error(&client->reply, err, &why);
	}
	client->request_size = 0;
	client->state = REPLYING;
	return 0;
}

static ssize_t send_reply(struct ordo_client *client, char __user *bytes, size_t size)
{
	size = min(size, client->reply.size - client->reply_sent);
	if (copy_to_user(bytes, client->reply.bytes + client->reply_sent, size))
		return -EFAULT;
	client->reply_sent += size;
	if (client->reply_sent == client->reply.size)
		client->state = IDLE;
	return size;
}

ssize_t ordo_client_read(struct ordo_client *client, char __user *bytes, size_t size)
{
	ssize_t result = 0;

	if (!size)
		return 0;
	if (mutex_lock_interruptible(&client->lock))
		return -ERESTARTSYS;
	if (client->state == GATHERING || client->state == RUNNING)
		result = answer(client);
	if (client->state == REPLYING)
		result = send_reply(client, bytes, size);
	mutex_unlock(&client->lock);
	return result;
}

static ssize_t gather(struct ordo_client *client, const char __user *bytes, size_t size)
{
	if (client->state == RUNNING || client->state == REPLYING)
		return -EBUSY;
	if (client->request_size + size > ORDO_MAX_MESSAGE)
		client->request_size = ORDO_MAX_MESSAGE + 1;
	else if (copy_from_user(client->request + client->request_size, bytes, size))
		return -EFAULT;
	else
		client->request_size += size;
	client->state = GATHERING;
	return size;
}

ssize_t ordo_client_write(struct ordo_client *client, const char __user *bytes, size_t size)
{
	ssize_t result;

	if (!size)
		return 0;
	if (mutex_lock_interruptible(&client->lock))
		return -ERESTARTSYS;
	result = gather(client, bytes, size);
	mutex_unlock(&client->lock);
	return result;
}

struct ordo_client *ordo_client_create(void)
{
	struct ordo_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	mutex_init(&client->lock);
	client->request = kvmalloc(ORDO_MAX_MESSAGE, GFP_KERNEL_ACCOUNT);
	client->reply.bytes = kvmalloc(ORDO_MAX_MESSAGE, GFP_KERNEL_ACCOUNT);
	client->reply.room = ORDO_MAX_MESSAGE;
	if (client->request && client->reply.bytes)
		return client;
	ordo_client_free(client);
	return NULL;
}

void ordo_client_free(struct ordo_client *client)
{
	if (!client)
		return;
	ordo_space_free(client->space);
	kvfree(client->reply.bytes);
	kvfree(client->request);
	mutex_destroy(&client->lock);
	kfree(client);
}

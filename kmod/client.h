/* SPDX-License-Identifier: GPL-2.0 */
/* One open file: writes gather a request, and reads carry it out and hand over the reply. */
#ifndef ORDO_CLIENT_H
#define ORDO_CLIENT_H

#include <linux/types.h>

struct ordo_client;

struct ordo_client *ordo_client_create(void);
void ordo_client_free(struct ordo_client *client);

ssize_t ordo_client_write(struct ordo_client *client, const char __user *bytes, size_t size);
ssize_t ordo_client_read(struct ordo_client *client, char __user *bytes, size_t size);

#endif

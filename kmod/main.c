// SPDX-License-Identifier: GPL-2.0
/* /dev/ordo runs a client's code in ring 3 with nothing to disturb it. See docs/module.md. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "batch.h"
#include "client.h"
#include "watchdog.h"

static int ordo_open(struct inode *inode, struct file *file)
{
	/* A client can hold a core, and runs without the kernel's defences against speculation. */
	if (!capable(CAP_SYS_RAWIO))
		return -EPERM;
	file->private_data = ordo_client_create();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int ordo_release(struct inode *inode, struct file *file)
{
	ordo_client_free(file->private_data);
	return 0;
}

static ssize_t ordo_read(struct file *file, char __user *bytes, size_t size, loff_t *offset)
{
	return ordo_client_read(file->private_data, bytes, size);
}

static ssize_t ordo_write(struct file *file, const char __user *bytes, size_t size, loff_t *offset)
{
	return ordo_client_write(file->private_data, bytes, size);
}

static const struct file_operations ordo_operations = {
	.owner = THIS_MODULE,
	.open = ordo_open,
	.release = ordo_release,
	.read = ordo_read,
	.write = ordo_write,
};

static struct miscdevice ordo_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = ORDO_DEVICE,
	.fops = &ordo_operations,
	.mode = 0600,
};

static int __init ordo_init(void)
{
	int err = ordo_window_init();

	if (err)
		return err;
	err = ordo_watchdog_init();
	if (err)
		goto undo_window;
	err = ordo_batch_init();
	if (err)
		goto undo_watchdog;
	err = misc_register(&ordo_device);
	if (err)
		goto undo_batch;
	return 0;

undo_batch:
	ordo_batch_exit();
undo_watchdog:
	ordo_watchdog_exit();
undo_window:
	ordo_window_exit();
	return err;
}

static void __exit ordo_exit(void)
{
	misc_deregister(&ordo_device);
	ordo_batch_exit();
	ordo_watchdog_exit();
	ordo_window_exit();
}

module_init(ordo_init);
module_exit(ordo_exit);

MODULE_DESCRIPTION("Times code in ring 3 with interrupts and preemption off");
MODULE_LICENSE("GPL");

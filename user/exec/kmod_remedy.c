// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/kmod_remedy.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kmod/protocol.h"

#define LARGEST_FILE (64 << 20)

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static bool file_contains(const char *path, const char *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buffer contents = { 0 };
	bool found;

	if (fd < 0)
		return false;
	found = buffer_read_fd(&contents, fd, LARGEST_FILE) == 0 &&
		memmem(buffer_text(&contents), contents.size, text, strlen(text));
	close(fd);
	buffer_free(&contents);
	return found;
}

static bool needs_signature(void)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	return file_contains("/sys/module/module/parameters/sig_enforce", "Y") ||
	       file_contains(lockdown, "[integrity]") ||
	       file_contains(lockdown, "[confidentiality]");
}

/* Where `make module` leaves it. */
static char *built_module_path(void)
{
	char *program = realpath("/proc/self/exe", NULL);
	char *path = xasprintf("%s/module/ordo.ko", program ? dirname(program) : "build");

	free(program);
	return path;
}

static void explain_not_loaded(const char *release, struct buffer *why)
{
	char *installed = xasprintf("/lib/modules/%s/modules.dep", release);
	char *vermagic = xasprintf("vermagic=%s ", release);
	char *built = built_module_path();

	if (file_contains(installed, "/ordo.ko"))
		buffer_printf(why, "the module is not loaded: sudo modprobe ordo");
	else if (file_contains(built, vermagic))
		buffer_printf(why, "the module is not loaded: sudo insmod %s", built);
	else
		buffer_printf(why, "the module is %s: make module && sudo insmod %s",
			      exists(built) ? "built for another kernel" : "not built", built);
	if (needs_signature())
		buffer_printf(why, "; this kernel takes only signed modules (Secure Boot), so sign "
				   "it first with a key that mokutil has enrolled, as DKMS does");
	free(built);
	free(vermagic);
	free(installed);
}

void kmod_explain_open(int cause, struct buffer *why)
{
	struct utsname system = { 0 };

	uname(&system);
	if (cause == EACCES || cause == EPERM)
		buffer_printf(why,
			      "/dev/" ORDO_DEVICE " is for root, with CAP_SYS_RAWIO: use sudo");
	else if (cause != ENOENT && cause != ENODEV && cause != ENXIO)
		buffer_printf(why, "cannot open /dev/" ORDO_DEVICE ": %s", strerror(cause));
	else if (exists("/sys/class/misc/" ORDO_DEVICE))
		buffer_printf(why,
			      "the module is loaded but /dev/" ORDO_DEVICE " is missing: mount "
			      "devtmpfs, or pass the device to this container");
	else if (exists("/proc/self") && !exists("/proc/modules"))
		buffer_printf(why, "this kernel cannot load modules: boot one that can");
	else
		explain_not_loaded(system.release, why);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Also a part of every linked program, so it needs nothing but libc. */
#include "target/permissions.h"

#include <sys/syscall.h>
#include <unistd.h>

/* ARCH_REQ_XCOMP_PERM, which headers before Linux 5.16 lack. */
#define REQUEST_STATE 0x1023
#define TILE_DATA 18

void permissions_request(void)
{
	/* Where this fails there is no AMX, and code that uses it is told so when it traps. */
	syscall(SYS_arch_prctl, REQUEST_STATE, TILE_DATA);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds on to every kind of state that a process can leave in a core, and checks it until SIGTERM.
 * None of it may reach a payload, and no payload may change it.
 */
#include <asm/ldt.h>
#include <immintrin.h>
#include <signal.h>
#include <stdio.h>
#include <sys/io.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"

#define PORT 0x80
#define LDT_SELECTOR 7
#define GS_BASE 0x5ec2e7000
#define PKRU 0x5ec2e70c
#define MXCSR 0x3f80

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
	stopping = true;
}

/* Most of the process's time passes here, with a secret in the x87 and vector registers. */
static bool keeps_registers(void)
{
	static const u64 secret[4] = { 0x5ec2e701, 0x5ec2e702, 0x5ec2e703, 0x5ec2e704 };
	u64 vector[4], x87, turns = 100000;

	asm volatile("vmovdqu %[secret], %%ymm9; fildq %[secret]\n"
		     "1: dec %[turns]; jnz 1b\n"
		     "vmovdqu %%ymm9, %[vector]; fistpq %[x87]"
		     : [vector] "=m"(vector), [x87] "=m"(x87), [turns] "+r"(turns)
		     : [secret] "m"(secret)
		     : "xmm9", "st(7)");
	return memcmp(vector, secret, sizeof(secret)) == 0 && x87 == secret[0];
}

/* These end the process by a signal if it has lost its LDT, its port or "syscall". */
static void use_privileges(void)
{
	asm volatile("mov %0, %%es" : : "r"(LDT_SELECTOR));
	inb(PORT);
	getppid();
}

__attribute__((target("pku,fsgsbase"))) int main(void)
{
	struct user_desc segment = { .limit = 0xfff, .seg_32bit = 1 };

	if (syscall(SYS_modify_ldt, 1, &segment, sizeof(segment)) || ioperm(PORT, 1, true) ||
	    signal(SIGTERM, stop) == SIG_ERR || puts("ready") < 0 || fflush(stdout)) {
		perror("bystander");
		return 2;
	}
	_writegsbase_u64(GS_BASE);
	_wrpkru(PKRU);
	_mm_setcsr(MXCSR);
	while (!stopping) {
		use_privileges();
		if (!keeps_registers() || _readgsbase_u64() != GS_BASE || _rdpkru_u32() != PKRU ||
		    _mm_getcsr() != MXCSR)
			return 1;
	}
	return 0;
}

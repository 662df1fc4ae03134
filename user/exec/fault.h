/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a crash into words. */
#ifndef ORDO_EXEC_FAULT_H
#define ORDO_EXEC_FAULT_H

#include "exec/runner.h"

/* The library function or missing symbol that a fault lies in, or NULL. */
const struct import *fault_import(const struct linked *linked, const struct fault *fault);
/* Appends a phrase such as "crashed: divide error at f+0x3 (idivq %rcx)", and a remedy. */
void fault_describe(const struct runner *runner, const struct fault *fault, struct buffer *text);
/* Reports it as `who`'s. */
int fault_report(const struct runner *runner, const char *who, const struct fault *fault);

#endif

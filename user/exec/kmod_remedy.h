/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds out why the module cannot be used. It only looks: loading a module is the user's choice. */
#ifndef ORDO_EXEC_KMOD_REMEDY_H
#define ORDO_EXEC_KMOD_REMEDY_H

#include "base/buffer.h"

/* Appends the cause and the remedy, given the errno that opening the device failed with. */
void kmod_explain_open(int cause, struct buffer *why);

#endif

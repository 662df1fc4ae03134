/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading and writing ELF files. */
#ifndef ORDO_OBJECT_ELF_H
#define ORDO_OBJECT_ELF_H

#include "object/object.h"

/* Takes over the bytes in `file`, even if it fails. `name` is for messages. */
int elf_read(const char *name, struct buffer *file, struct object **object);
/* Writes a relocatable object. */
int elf_write(const struct object *object, struct buffer *file);

/* Whether the section goes into an output file. */
bool elf_keeps_section(const struct section *section);

#endif

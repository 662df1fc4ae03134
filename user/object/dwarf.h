/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of DWARF call frame information that reading and writing share. */
#ifndef ORDO_OBJECT_DWARF_H
#define ORDO_OBJECT_DWARF_H

#include <dwarf.h>

enum {
	DW_CFA_operand_mask = 0x3f, /* of advance_loc, offset and restore */
	DWARF_DATA_ALIGNMENT = -8,
};

static inline unsigned int dwarf_pointer_size(unsigned int encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

#endif

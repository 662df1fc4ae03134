/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of DWARF call frame information that reading and writing share. */
#ifndef ORDO_OBJECT_DWARF_H
#define ORDO_OBJECT_DWARF_H

#include <dwarf.h>

enum {
	DW_CFA_operand_mask = 0x3f, /* of advance_loc, offset and restore */
	DWARF_DATA_ALIGNMENT = -8,
	DWARF_RSP = 7,
	DWARF_RETURN_ADDRESS = 16,
};

/* The rules at any function's entry: the frame address is rsp + 8, just above the return address.
 */
#define DWARF_ENTRY_RULES                                                             \
	{                                                                             \
		DW_CFA_def_cfa, DWARF_RSP, 8, DW_CFA_offset | DWARF_RETURN_ADDRESS, 1 \
	}

static inline unsigned int dwarf_pointer_size(unsigned int encoding)
{
	return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8;
}

#endif

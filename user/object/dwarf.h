/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The constants of DWARF call frame information that reading and writing share. */
#ifndef ORDO_OBJECT_DWARF_H
#define ORDO_OBJECT_DWARF_H

enum {
	DW_CFA_nop = 0x00,
	DW_CFA_advance_loc1 = 0x02,
	DW_CFA_advance_loc2 = 0x03,
	DW_CFA_advance_loc4 = 0x04,
	DW_CFA_offset_extended = 0x05,
	DW_CFA_restore_extended = 0x06,
	DW_CFA_undefined = 0x07,
	DW_CFA_same_value = 0x08,
	DW_CFA_register = 0x09,
	DW_CFA_remember_state = 0x0a,
	DW_CFA_restore_state = 0x0b,
	DW_CFA_def_cfa = 0x0c,
	DW_CFA_def_cfa_register = 0x0d,
	DW_CFA_def_cfa_offset = 0x0e,
	DW_CFA_def_cfa_expression = 0x0f,
	DW_CFA_expression = 0x10,
	DW_CFA_offset_extended_sf = 0x11,
	DW_CFA_def_cfa_sf = 0x12,
	DW_CFA_def_cfa_offset_sf = 0x13,
	DW_CFA_val_offset = 0x14,
	DW_CFA_val_offset_sf = 0x15,
	DW_CFA_val_expression = 0x16,
	DW_CFA_GNU_args_size = 0x2e,
	/* These three carry an operand in their low six bits. */
	DW_CFA_advance_loc = 0x40,
	DW_CFA_offset = 0x80,
	DW_CFA_restore = 0xc0,
	DW_CFA_operand_mask = 0x3f,
};

enum {
	DW_EH_PE_absptr = 0x00,
	DW_EH_PE_uleb128 = 0x01,
	DW_EH_PE_udata4 = 0x03,
	DW_EH_PE_sdata4 = 0x0b,
	DW_EH_PE_format_mask = 0x0f,
	DW_EH_PE_pcrel = 0x10,
	DW_EH_PE_omit = 0xff,
};

enum {
	DW_OP_breg0 = 0x70,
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

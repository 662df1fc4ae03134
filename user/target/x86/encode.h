/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changing instructions. Each result is decoded again, and a failure changes nothing. */
#ifndef ORDO_TARGET_X86_ENCODE_H
#define ORDO_TARGET_X86_ENCODE_H

#include "base/buffer.h"
#include "target/x86/registers.h"

regset x86_alternatives(const struct insn *insn, unsigned int use);
bool x86_rename(struct insn *insn, const u8 *regs);
bool x86_displace(struct insn *insn, s32 distance);

void x86_fill_traps(u8 *bytes, size_t size);
size_t x86_write_jump(u8 *bytes, u64 address, u64 target);
void x86_write_thunk(u8 *bytes, u64 address);
/* Fills `size` bytes with as few no-ops as possible. */
void x86_fill_nops(u8 *bytes, size_t size);

#define X86_TRAP 0xcc
#define X86_CALL 0xe8
#define X86_JUMP 0xe9
#define X86_JUMP_LENGTH 5

#endif

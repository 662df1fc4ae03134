/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a compiled function's instructions show of its calling convention, where no IR names it. */
#ifndef ORDO_TARGET_X86_CALLERS_H
#define ORDO_TARGET_X86_CALLERS_H

#include "code/function.h"

/* The registers that a frame's rules save. */
regset callers_saved_in_frame(const struct frame *frame);
/* Whether its name or its use of callee-saved registers shows that it is not System V's. */
bool callers_follow_other_convention(const struct function *function);
/* What they may count on under any convention that its instructions do not rule out. */
regset callers_may_expect(const struct function *function);
/* Scratch registers that carry no argument or result, and yet are read unset or set unread. */
regset callers_share_scratch(const struct function *function);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the instruction set that Linux gives only to a process that asks. */
#ifndef ORDO_TARGET_PERMISSIONS_H
#define ORDO_TARGET_PERMISSIONS_H

/* Asks for all that there are. The answer holds for children, but not across exec. */
void permissions_request(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* `ordo cc`, whose arguments and exit status are a compiler's and not ordo's. */
#ifndef ORDO_CLI_CC_H
#define ORDO_CLI_CC_H

/* `argv` starts with the compiler. Returns the exit status. */
int cc_main(char *const *argv);

#endif

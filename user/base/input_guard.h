/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that the user gave as inputs, which nothing in this process may replace. */
#ifndef ORDO_BASE_INPUT_GUARD_H
#define ORDO_BASE_INPUT_GUARD_H

/* A path that leads to no regular file is ignored. */
void input_guard_add(const char *path);
/*
 * Refuses a path that leads to an input, by any spelling or link. temp_file asks this itself;
 * call it to refuse before the work, or before removing a file.
 */
int input_guard_check(const char *output);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample project: it blurs a made-up picture many times, and prints a checksum. */
#ifndef BLUR_H
#define BLUR_H

#include <stddef.h>
#include <stdint.h>

#define WIDTH 4096
#define HEIGHT 64

void blur(uint8_t *to, const uint8_t *from);
uint64_t checksum(const uint8_t *bytes, size_t size);
/* That this thread has blurred. */
long rows_blurred(void);

#endif

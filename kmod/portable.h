/* SPDX-License-Identifier: GPL-2.0 */
/* Lets the code that parses requests compile in user space too, where it is fuzzed. */
#ifndef ORDO_PORTABLE_H
#define ORDO_PORTABLE_H

#ifdef __KERNEL__
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint8_t u8;
typedef uint32_t u32;
typedef unsigned long long u64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define U32_MAX UINT32_MAX
#endif

#endif

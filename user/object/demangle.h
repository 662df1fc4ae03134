/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names that C++ and Rust functions have in their source. */
#ifndef ORDO_OBJECT_DEMANGLE_H
#define ORDO_OBJECT_DEMANGLE_H

#include "base/base.h"

/* Such as "blas::dot(long, long)" or "hash::mix", to be freed. NULL unless it is mangled. */
char *demangle_symbol(const char *symbol);
/* Whether a mangled symbol answers to `name`, such as "dot", "blas::dot" or "dot(long, long)". */
bool demangle_matches(const char *symbol, const char *name);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A candidate drawn at random, whatever it costs. */
#ifndef ORDO_OPT_WANDER_H
#define ORDO_OPT_WANDER_H

#include "base/random.h"
#include "opt/graph.h"

/* Replaces `code` with such a candidate's. Returns whether one of its loops is pipelined. */
bool wander_through(const struct graph *graph, struct random *random, struct code *code);

#endif

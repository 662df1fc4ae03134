/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What someone who does not have the machine must know to make sense of its tests. */
#ifndef ORDO_DRIVER_DOCTOR_FACTS_H
#define ORDO_DRIVER_DOCTOR_FACTS_H

#include "base/schema.h"

/* Adds those that Linux gives, such as "flags" and "microcode". None identifies the machine. */
void doctor_read_facts(struct text_map *facts);

#endif

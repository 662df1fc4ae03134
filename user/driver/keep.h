/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting a run's winner into the store. */
#ifndef ORDO_DRIVER_KEEP_H
#define ORDO_DRIVER_KEEP_H

/* Gives the path of the entry, which the caller frees. */
int keep_run(const char *folder, char **path);
/* The same with that store, and for the unit of that source. */
int keep_run_for(const char *folder, const char *store, const char *source, char **path);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which line of the source each instruction of a baseline and its winner comes from. */
#ifndef ORDO_DRIVER_EXPLAIN_SOURCE_H
#define ORDO_DRIVER_EXPLAIN_SOURCE_H

#include "driver/session.h"
#include "exec/itinerary.h"
#include "object/debug.h"

/* Each is empty where nothing tells. */
struct sources {
	struct source_map baseline, start, winner;
	bool is_fresh; /* compiled just now, so the lines fit the files as they are */
};

/* From the objects' own lines, or else by compiling again with them. `winner` may be NULL. */
void sources_find(const struct session *baseline, const struct session *winner,
		  struct sources *sources);
void sources_free(struct sources *sources);

/* A citation for each stop. */
struct citations {
	struct citation *at;
	size_t count, room;
};

struct citations citations_of(const struct session *session, const struct itinerary *itinerary,
			      const struct source_map *map);
void citations_free(struct citations *citations);

#endif

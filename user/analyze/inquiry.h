/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What limits one version. Each experiment reads the itinerary and writes replicas, which do only
 * its part of the work. Once those have been timed, it says how many cycles a call that part takes.
 */
#ifndef ORDO_ANALYZE_INQUIRY_H
#define ORDO_ANALYZE_INQUIRY_H

#include "exec/itinerary.h"
#include "run/records.h"

#define LIMIT_CHAIN "chain"
#define LIMIT_PORTS "ports"
#define LIMIT_FRONT_END "front_end"
#define LIMIT_MISPREDICTIONS "mispredictions"
#define LIMIT_MEMORY "memory"
#define LIMITS 5

struct replica {
	char *name;
	bool is_cold; /* it is to be warmed up only if the kernel is */
	/* Of a call of it: the median, what its fast samples take, and how far those spread. */
	double cycles, fastest, spread;
};

/* Those of all inquiries, in one text. */
struct replicas {
	struct buffer assembly;
	u64 memory_bytes;
	VEC(struct replica) all;
};

struct inquiry {
	const struct itinerary *itinerary;
	const struct citation *citations; /* by stop */
	bool has_serial_calls;		  /* each waits for the last */
	struct replicas *replicas;
	double cost; /* of a call of the code, once it is timed */
	void *plans[LIMITS];
};

struct limit_ops {
	const char *name;
	/* The cost is at least this part of what a faithful replica gives. */
	double tolerance;
	/* Its result is freed with free(). */
	void *(*plan)(const struct inquiry *inquiry);
	void (*conclude)(const struct inquiry *inquiry, const void *plan,
			 struct bound_record *bound);
};

extern const struct limit_ops limit_chain, limit_ports, limit_front_end, limit_mispredictions,
	limit_memory;

void inquiry_plan(struct inquiry *inquiry);
/* Adds the bounds to limits that have their cost. */
void inquiry_conclude(struct inquiry *inquiry, struct limits_record *limits);
void inquiry_free(struct inquiry *inquiry);
/* The whole text, which the caller frees. */
char *replicas_assembly(const struct replicas *replicas);
void replicas_free(struct replicas *replicas);

/* For the experiments. This starts a replica, whose body is to follow, and returns its number. */
u32 inquiry_add_replica(const struct inquiry *inquiry);
void inquiry_cite(const struct inquiry *inquiry, u32 stop, double figure,
		  struct bound_record *bound);

static inline const struct replica *inquiry_replica(const struct inquiry *inquiry, u32 number)
{
	return &inquiry->replicas->all.at[number];
}

/* Whether control went elsewhere than on to the next instruction after a visit. */
bool itinerary_jumps(const struct itinerary *itinerary, size_t visit);

#endif

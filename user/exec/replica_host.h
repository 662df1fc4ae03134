/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the replicas of one assembly text, as target/replica.h writes it, each as an instrument. */
#ifndef ORDO_EXEC_REPLICA_HOST_H
#define ORDO_EXEC_REPLICA_HOST_H

#include "exec/harness.h"

struct replica_host;

/* On the harness's core, and in its unit, which must be estimated cycles. */
int replica_host_open(const char *assembly, const struct harness *harness,
		      struct replica_host **result);
/* A sample is one call, after one to warm up unless both it and the harness's are cold. */
struct instrument *replica_host_instrument(struct replica_host *host, const char *name,
					   bool is_cold);
/* How a replica crashed, or NULL. From then on all of them fail. */
const char *replica_host_failure(const struct replica_host *host);
void replica_host_close(struct replica_host *host);

#endif

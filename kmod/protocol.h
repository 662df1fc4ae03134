/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The numbers that the module and its clients agree on. docs/protocol.md defines the messages. */
#ifndef ORDO_PROTOCOL_H
#define ORDO_PROTOCOL_H

#define ORDO_DEVICE "ordo"
#define ORDO_PROTOCOL_VERSION 1

/* Of a request or a reply. */
#define ORDO_MAX_MESSAGE (1 << 20)
#define ORDO_MAX_DEPTH 8

#define ORDO_MAX_SEGMENTS 256
#define ORDO_MIN_ADDRESS 0x1000ULL
#define ORDO_MAX_ADDRESS 0x7ffffffff000ULL /* as for a process */
#define ORDO_MAX_IMAGE 0x80000000ULL
#define ORDO_MAX_OUTPUT (1 << 16)

#define ORDO_MAX_JOBS 4096
#define ORDO_MAX_PATCHES 4096
#define ORDO_MAX_RETAKES 64

#define ORDO_MAX_COUNTERS 16
#define ORDO_COUNTER_TABLE_SIZE (8 + 16 * ORDO_MAX_COUNTERS)
#define ORDO_MAX_LOSSES 8

/* The bounds on one window, in microseconds. Linux's lockup detectors start at 10 s. */
#define ORDO_MIN_TIMEOUT_US 100
#define ORDO_MAX_TIMEOUT_US 250000

/* A run is refused unless its reply is sure to fit. */
#define ORDO_RUN_REPLY_SIZE(jobs, output_size, events) \
	(256 + (jobs) * (48ULL + (output_size) + 20ULL * (events)))

#endif

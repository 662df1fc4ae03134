// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/waypoint.h"

static const struct section *find_section(const struct object *object, const char *function)
{
	char *name = xasprintf(WAYPOINT_SECTION "%s", function);
	const struct section *section = object_find_section(object, name);

	free(name);
	return section;
}

void waypoints_store(struct object *object, const char *function, const struct waypoints *waypoints)
{
	const struct section *old = find_section(object, function);
	struct section *section;
	char *name;

	if (!old && !waypoints->count)
		return;
	name = xasprintf(WAYPOINT_SECTION "%s", function);
	section = old ? &object->sections.at[old - object->sections.at] : NULL;
	if (!section) {
		u32 index = object_add_section(object, name, SHT_PROGBITS, SHF_EXCLUDE);

		section = &object->sections.at[index];
	}
	buffer_truncate(&section->bytes, 0);
	buffer_append(&section->bytes, waypoints->at, waypoints->count * sizeof(*waypoints->at));
	section->size = section->bytes.size;
	free(name);
}

struct waypoints waypoints_load(const struct object *object, const char *function)
{
	const struct section *section = find_section(object, function);
	size_t count = section ? section->bytes.size / sizeof(struct waypoint) : 0;

	if (!count)
		return (struct waypoints){ 0 };
	return (struct waypoints){ xmemdup(section->bytes.bytes, count * sizeof(struct waypoint)),
				   count, count };
}

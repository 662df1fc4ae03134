// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/slot.h"

#include "target/stub.h"
#include "target/target.h"

#define LANES_BYTES ((u64)512 << 10)

u64 slot_size_for(const struct function *function)
{
	return 4 * function->size + IMAGE_PAGE;
}

/* An odd number of cache lines apart, lanes begin in different sets of each cache. */
static u64 lane_size_for(const struct function *function)
{
	return align_up(slot_size_for(function), CACHE_LINE) | CACHE_LINE;
}

static u32 lane_count_for(const struct function *function)
{
	return CLAMP(LANES_BYTES / lane_size_for(function), 1, MOST_LANES);
}

u64 slot_size_with_lanes(const struct function *function)
{
	return lane_count_for(function) * lane_size_for(function);
}

/* The stub also takes the address, and must not pay for a jump that no program will have. */
static bool is_call_of(const struct slot *slot, const struct linked_object *caller,
		       const struct section *section, const struct relocation *relocation)
{
	return section_is_code(section) &&
	       (isa.is_branch_relocation(section, relocation) ||
		equals(caller->object->symbols.at[relocation->symbol].name, STUB_CALLEE)) &&
	       caller->symbol_addresses[relocation->symbol] + relocation->addend ==
		       slot->home + isa.branch_relocation.addend;
}

static void add_calls_from(struct slot *slot, const struct linked_object *caller)
{
	for (size_t i = 0; i < caller->object->sections.count; i++) {
		const struct section *section = &caller->object->sections.at[i];

		vec_for_each(relocation, &section->relocations) {
			struct site site = { isa.branch_relocation, caller->section_addresses[i], 0,
					     true };

			site.relocation.offset = relocation->offset;
			if (site.section_address && is_call_of(slot, caller, section, relocation) &&
			    site.section_address + relocation->offset - slot->home >=
				    slot->function->size)
				vec_push(&slot->sites, site);
		}
	}
}

void slot_init(struct slot *slot, struct linked *linked, const struct function *function)
{
	const struct linked_object *owner = link_find_object(linked, function->object);

	*slot = (struct slot){ linked, owner, function,
			       owner->section_addresses[function->section] + function->start };
	if (function->pinned)
		return;
	vec_for_each(caller, &linked->objects)
		add_calls_from(slot, caller);
	vec_for_each(inbound, &function->inbound) {
		struct site site = { function->object->sections.at[inbound->section]
					     .relocations.at[inbound->relocation],
				     owner->section_addresses[inbound->section], inbound->block };

		site.relocation.addend = inbound->bias;
		if (!inbound->is_entry && site.section_address)
			vec_push(&slot->sites, site);
	}
}

void slot_free(struct slot *slot)
{
	vec_free(&slot->sites);
	buffer_free(&slot->rendered);
}

bool slot_holds(const struct slot *slot, u64 address)
{
	return address - slot->linked->slot < slot_size_with_lanes(slot->function);
}

void batch_add_patch(struct batch *batch, u64 address, const void *bytes, size_t size)
{
	*vec_add(&batch->patches) = (struct patch){ address, size, batch->patch_bytes.size };
	buffer_append(&batch->patch_bytes, bytes, size);
}

void batch_clear(struct batch *batch)
{
	batch->jobs.count = batch->patches.count = batch->counts.count = 0;
	buffer_truncate(&batch->patch_bytes, 0);
	buffer_truncate(&batch->outputs, 0);
}

void batch_free(struct batch *batch)
{
	vec_free(&batch->jobs);
	vec_free(&batch->patches);
	vec_free(&batch->counts);
	buffer_free(&batch->patch_bytes);
	buffer_free(&batch->outputs);
}

/* Patches only the stretch that differs from what is there. */
static void update(struct slot *slot, u64 address, const u8 *bytes, size_t size,
		   struct batch *batch)
{
	u8 *present = image_bytes(&slot->linked->image, address);
	size_t first = 0;

	while (first + CACHE_LINE <= size && !memcmp(present + first, bytes + first, CACHE_LINE))
		first += CACHE_LINE;
	while (first < size && present[first] == bytes[first])
		first++;
	while (size > first && present[size - 1] == bytes[size - 1])
		size--;
	if (first == size)
		return;
	if (slot->undo)
		batch_add_patch(slot->undo, address + first, present + first, size - first);
	memcpy(present + first, bytes + first, size - first);
	batch_add_patch(batch, address + first, bytes + first, size - first);
}

static void lead_to(struct slot *slot, struct relocation relocation, u64 field, u64 target,
		    struct batch *batch)
{
	u8 bytes[sizeof(u64)];

	relocation.offset = 0;
	isa.relocate(&relocation, target, bytes, field);
	update(slot, field, bytes, isa.relocation_type(relocation.type)->size, batch);
}

static u64 outline_of(const struct version *version)
{
	u64 outline = hash_with(version_lead(version), version->code.bytes.size);

	vec_for_each(block, &version->code.blocks)
		outline = hash_with(outline, block->offset);
	vec_for_each(waypoint, &version->code.waypoints)
		outline = hash_with(outline, waypoint->offset);
	return outline;
}

/* The one that has had its outline, or else the one that has been idle longest. */
static u64 take_lane(struct slot *slot, const struct version *version)
{
	u64 outline =
		slot->separates_all || version->code.waypoints.count ? outline_of(version) : 0;
	u32 taken = 0;

	for (u32 i = 1; i < lane_count_for(slot->function) && slot->lanes[taken].outline != outline;
	     i++)
		if (slot->lanes[i].outline == outline ||
		    slot->lanes[i].last_install < slot->lanes[taken].last_install)
			taken = i;
	slot->lanes[taken] = (struct slot_lane){ outline, ++slot->installs };
	return slot->linked->slot + taken * lane_size_for(slot->function);
}

void slot_install(struct slot *slot, const struct version *version, struct batch *batch)
{
	const struct code *code = &version->code;
	u32 lead = version_lead(version);
	u8 jump[INSN_MAX_LENGTH];
	u64 entry = slot->function->pinned ? slot->home : take_lane(slot, version) + lead;

	assert(lead + code->bytes.size <= slot_size_for(slot->function));
	buffer_truncate(&slot->rendered, 0);
	buffer_append(&slot->rendered, code->bytes.bytes, code->bytes.size);
	vec_for_each(relocation, &code->relocations)
		link_relocate(slot->linked, slot->owner, relocation, slot->rendered.bytes, entry);
	update(slot, entry, slot->rendered.bytes, slot->rendered.size, batch);
	if (slot->function->pinned)
		return;
	update(slot, slot->home, jump, isa.write_jump(jump, slot->home, entry), batch);
	vec_for_each(site, &slot->sites)
		lead_to(slot, site->relocation, site->section_address + site->relocation.offset,
			entry + (site->is_entry ? 0 : code->blocks.at[site->block].offset), batch);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/slot.h"

#include "target/x86/encode.h"
#include "target/x86/layout.h"
#include "target/x86/relocation.h"

u64 slot_size_for(const struct function *function)
{
	return 4 * function->size + IMAGE_PAGE;
}

static void add_calls_from(struct slot *slot, const struct linked_object *caller)
{
	for (size_t i = 0; i < caller->object->sections.count; i++) {
		const struct section *section = &caller->object->sections.at[i];

		vec_for_each(relocation, &section->relocations) {
			u64 address = caller->section_addresses[i] + relocation->offset;

			if (section_is_code(section) && caller->section_addresses[i] &&
			    x86_relocation_is_branch(section, relocation) &&
			    caller->symbol_addresses[relocation->symbol] + relocation->addend + 4 ==
				    slot->home &&
			    address - slot->home >= slot->function->size)
				*vec_add(&slot->sites) =
					(struct site){ { relocation->offset, R_X86_64_PC32, 0, -4 },
						       caller->section_addresses[i],
						       0,
						       true };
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
	x86_relocate(&relocation, target, bytes, field);
	update(slot, field, bytes, x86_relocation_type(relocation.type)->size, batch);
}

void slot_install(struct slot *slot, struct variant variant, struct batch *batch)
{
	const struct code *code = variant.code;
	u64 entry = slot->function->pinned ? slot->home : slot->linked->slot + variant.lead;

	assert(variant.lead + code->bytes.size <= slot_size_for(slot->function));
	buffer_truncate(&slot->rendered, 0);
	buffer_append(&slot->rendered, code->bytes.bytes, code->bytes.size);
	vec_for_each(relocation, &code->relocations)
		link_relocate(slot->linked, slot->owner, relocation, slot->rendered.bytes, entry);
	update(slot, entry, slot->rendered.bytes, slot->rendered.size, batch);
	if (slot->function->pinned)
		return;
	update(slot, slot->home, &(u8){ X86_JUMP }, 1, batch);
	lead_to(slot, (struct relocation){ 0, R_X86_64_PC32, 0, -4 }, slot->home + 1, entry, batch);
	vec_for_each(site, &slot->sites)
		lead_to(slot, site->relocation, site->section_address + site->relocation.offset,
			entry + (site->is_entry ? 0 : code->blocks.at[site->block].offset), batch);
}

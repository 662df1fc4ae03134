// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/provenance.h"

#include "object/provenance.h"

json_t *provenance_to_json(const struct object *object)
{
	struct provenance made;

	if (!provenance_find(object, &made))
		return json_null();
	return json_pack("{sosososo}", "command", json_text(made.compiler), "version",
			 json_text(made.version), "cpu", json_text(made.cpu), "flags",
			 json_text(made.flags));
}

void provenance_print_text(const json_t *compiler, FILE *out)
{
	const char *version = json_get_text(compiler, "version");
	const char *cpu = json_get_text(compiler, "cpu");

	if (json_is_object(compiler))
		fprintf(out, "Built by %s%s%s.\n",
			*version ? version : json_get_text(compiler, "command"),
			*cpu ? " for " : "", cpu);
}

void provenance_report(const struct object *object, FILE *out)
{
	json_t *compiler = provenance_to_json(object);

	provenance_print_text(compiler, out);
	json_decref(compiler);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/provenance.h"

json_t *provenance_to_json(struct provenance made)
{
	if (!*made.compiler)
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

void provenance_report(struct provenance made, FILE *out)
{
	json_t *compiler = provenance_to_json(made);

	provenance_print_text(compiler, out);
	json_decref(compiler);
}

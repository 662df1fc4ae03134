// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/doctor_exercises.h"

#include <math.h>
#include <unistd.h>

#include "base/numbers.h"
#include "driver/doctor_kernel.h"
#include "exec/harness.h"
#include "target/detector.h"
#include "target/exercises.h"

#define TIMEOUT 5.0
#define LOOP_TIMEOUT 0.05
#define TIMED_JOBS 41
/* Unpredicted calls take several times as long. */
#define BRANCH_TOLERANCE 1.5

struct examiner {
	const struct backend_ops *ops;
	int core;
	struct checks *checks;
};

struct ending {
	int err; /* -EFAULT if `fault` says how it ended */
	struct fault fault;
	struct stub_output last;
	double pace; /* the ticks of a call over the metronome's, which cancels the frequency */
};

static void read_jobs(const struct runner *runner, size_t jobs, struct ending *ending)
{
	double paces[TIMED_JOBS];

	for (size_t i = 0; i < jobs; i++) {
		ending->last = runner_output(runner, i);
		paces[i] = (double)(ending->last.end - ending->last.start) /
			   (double)MAX(ending->last.metronome, 1);
	}
	numbers_sort(paces, jobs);
	ending->pace = numbers_quantile(paces, jobs, 0.25);
}

/* Without a harness, which would report a fault as the user's. */
static struct ending run(const struct examiner *examiner, const char *assembly, size_t jobs,
			 double timeout)
{
	/* Only the entry is lifted, so the exercise is free to do what the lifter refuses. */
	char *text = xasprintf("%s\n.pushsection .text.body, \"ax\"\n.type body, @function\nbody:\n"
			       "%s.size body, . - body\n.popsection\n",
			       exercise_entry, assembly);
	struct backend_options options = { examiner->core, .timeout = timeout };
	struct runner runner = { 0 };
	struct ending ending = { 0 };
	struct test_kernel kernel;
	struct buffer why = { 0 };
	int err = test_kernel_make(&kernel, text, examiner->core);

	err = err
		      ?: runner_load(&runner, &kernel.workload,
				     &(struct runner_options){ .timeout = TIMEOUT }, &ending.fault);
	err = err ?: examiner->ops->open(&runner.linked.image, &options, &runner.backend, &why);
	for (size_t i = 0; i < jobs && !err; i++)
		runner_add(&runner, (struct stub_input){ .warmup = jobs > 1, .calls = 1 }, false);
	ending.err = err ?: runner_run(&runner, &ending.fault);
	if (!ending.err)
		read_jobs(&runner, jobs, &ending);
	runner_free(&runner);
	test_kernel_free(&kernel);
	buffer_free(&why);
	free(text);
	return ending;
}

static void conclude(const struct examiner *examiner, const char *what, enum health health,
		     struct buffer *finding)
{
	char *name = xasprintf("%s %s", examiner->ops->name, what);

	checks_add(examiner->checks, name, health, NULL, "%s", buffer_text(finding));
	buffer_free(finding);
	free(name);
}

static void judge(const struct examiner *examiner, const char *what, const struct ending *ending,
		  bool is_right)
{
	struct buffer finding = { 0 };

	if (!ending->err)
		buffer_printf(&finding, "returns %" PRIu64, ending->last.result.integers[0]);
	else if (ending->err != -EFAULT)
		buffer_printf(&finding, "cannot be run: %s", strerror(-ending->err));
	else if (ending->fault.class == FAULT_TIMEOUT)
		buffer_printf(&finding, "is stopped");
	else
		buffer_printf(&finding, "ends in: %s", ending->fault.kind);
	conclude(examiner, what, is_right ? HEALTH_OK : HEALTH_FAILED, &finding);
}

static void try_exercise(const struct examiner *examiner, const struct exercise *exercise,
			 const struct words *flags)
{
	struct buffer finding = { 0 };
	struct ending ending;

	if (exercise->needs && !words_have(flags, exercise->needs)) {
		buffer_printf(&finding, "this machine lacks %s", exercise->needs);
		conclude(examiner, exercise->name, HEALTH_SKIPPED, &finding);
		return;
	}
	ending = run(examiner, exercise->assembly, 1, TIMEOUT);
	judge(examiner, exercise->name, &ending,
	      exercise->fault ? ending.err == -EFAULT && equals(ending.fault.kind, exercise->fault)
			      : !ending.err && ending.last.result.integers[0] == EXERCISE_RESULT);
}

static void try_endless_loop(const struct examiner *examiner)
{
	struct ending ending = run(examiner, exercise_endless_loop, 1, LOOP_TIMEOUT);

	judge(examiner, "endless loop", &ending,
	      ending.err == -EFAULT && ending.fault.class == FAULT_TIMEOUT);
}

/* The call outlasts a timer tick. The pause shows what firmware or a hypervisor takes unseen. */
static void try_long_call(const struct examiner *examiner)
{
	bool is_masked = examiner->ops == &backend_kmod;
	struct buffer finding = { 0 };
	struct ending ending;

	if (is_masked && sysconf(_SC_NPROCESSORS_ONLN) < 2) {
		buffer_printf(&finding, "interrupts are not masked with one CPU");
		conclude(examiner, "long call", HEALTH_SKIPPED, &finding);
		return;
	}
	ending = run(examiner, exercise_longest_pause, 1, TIMEOUT);
	if (ending.err) {
		judge(examiner, "long call", &ending, false);
		return;
	}
	buffer_printf(&finding, "%s, and its longest pause is %" PRIu64 " ticks",
		      detector_is_blind()	  ? "is not watched"
		      : ending.last.uninterrupted ? "is not seen to be interrupted"
						  : "is seen to be interrupted",
		      ending.last.result.integers[0]);
	conclude(examiner, "long call",
		 (bool)ending.last.uninterrupted == is_masked ? HEALTH_OK
		 : is_masked				      ? HEALTH_FAILED
							      : HEALTH_WARNING,
		 &finding);
}

static void compare_indirect_calls(const struct examiner *module)
{
	struct examiner process = { &backend_tsc, module->core };
	struct ending inside = run(module, exercise_indirect_calls, TIMED_JOBS, TIMEOUT);
	struct ending outside = run(&process, exercise_indirect_calls, TIMED_JOBS, TIMEOUT);
	struct buffer finding = { 0 };

	if (inside.err || outside.err) {
		judge(module, "indirect calls", inside.err ? &inside : &outside, false);
		return;
	}
	buffer_printf(&finding, "take %.2f times as long as in a process",
		      inside.pace / outside.pace);
	conclude(module, "indirect calls",
		 fabs(log(inside.pace / outside.pace)) < log(BRANCH_TOLERANCE) ? HEALTH_OK
									       : HEALTH_WARNING,
		 &finding);
}

void doctor_exercise(const struct checks *backends, int core, const char *flags,
		     struct checks *checks)
{
	struct words offered = { 0 };

	words_split(&offered, flags, ' ');
	for (size_t i = 0; i < backends->count; i++) {
		struct examiner examiner = { harness_backends[i], core, checks };

		/* perf runs code exactly as tsc does. */
		if (!backends->at[i].available || examiner.ops == &backend_perf)
			continue;
		for (const struct exercise *exercise = exercises; exercise->name; exercise++)
			try_exercise(&examiner, exercise, &offered);
		try_endless_loop(&examiner);
		try_long_call(&examiner);
		if (examiner.ops == &backend_kmod)
			compare_indirect_calls(&examiner);
	}
	words_free(&offered);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Limited by memory: a walk in random order through 4 MiB of nodes, each a cache line. */
#define N 65536

struct node {
	struct node *next;
	long padding[7];
} nodes[N] __attribute__((aligned(64)));

/* Sattolo's shuffle leaves one cycle through all the nodes. */
void prepare(void)
{
	unsigned long state = 1;

	for (int i = 0; i < N; i++)
		nodes[i].next = &nodes[i];
	for (int i = N - 1; i > 0; i--) {
		struct node *other, *held = nodes[i].next;

		state = state * 6364136223846793005 + 1442695040888963407;
		other = &nodes[(state >> 33) % i];
		nodes[i].next = other->next;
		other->next = held;
	}
}

long compute(void)
{
	const struct node *node = nodes;

	for (int i = 0; i < N - 1; i++)
		node = node->next;
	return node - nodes;
}

/* Prints a line for each function of graft_unit.c, with its results for some arguments. */
#include <stdio.h>

#define FUNCTIONS(X) \
	X(constants) \
	X(strings) X(helper) X(state) X(threaded) X(calls) X(own_state) X(vectors) X(choice)
#define DECLARE(name) long name(long);
#define SHOW(name) show(#name, name);

FUNCTIONS(DECLARE)
long recursive(long), caller(long), get_total(void), escapes(void **, void **, void **);
int is_primes(void *), is_twice(void *);
void set_total(long);
long outside = 5;

void complain(long x)
{
	outside += x;
}

static void show(const char *name, long (*function)(long))
{
	printf("%s", name);
	for (long x = 0; x < 20; x++)
		printf(" %ld", function(x));
	printf("\n");
}

int main(void)
{
	void *table, *function, *self;

	set_total(40);
	FUNCTIONS(SHOW)
	printf("recursive %ld\n", recursive(1));
	printf("escapes %ld\n", escapes(&table, &function, &self));
	printf("rest %d %d %d %ld %ld\n", is_primes(table), is_twice(function),
	       self == (void *)escapes, get_total(), caller(3));
	return 0;
}

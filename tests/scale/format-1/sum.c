int x[256];

void prepare(void)
{
	for (int i = 0; i < 256; i++)
		x[i] = i;
}

long compute(void)
{
	long sum = 0;

	for (int i = 0; i < 256; i += 2) {
		sum += x[i] * 123;
		sum += x[i + 1] * 123;
	}
	return sum;
}

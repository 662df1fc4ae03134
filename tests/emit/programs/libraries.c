// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints what much of libc, libm and libcrypto computes from fixed inputs. */
#include <math.h>
#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SIZE 4096
#define COUNT(array) (sizeof(array) / sizeof(*(array)))

static unsigned char noise[SIZE], output[SIZE + 64];

static void print_digest(const char *name, size_t size)
{
	unsigned long digest = 0;

	for (size_t i = 0; i < size; i++)
		digest = digest * 31 + output[i];
	printf("%s %zu %lx\n", name, size, digest);
}

static int by_byte(const void *a, const void *b)
{
	return memcmp(a, b, 4);
}

static void use_libc(size_t size)
{
	char text[200], *copy = malloc(size + 1);
	time_t moment = (time_t)size * 987654;
	regmatch_t match = { 0 };
	regex_t pattern;

	if (!copy || regcomp(&pattern, "[0-9]+(e|\\.)[1-5]*", REG_EXTENDED))
		abort();
	memcpy(output, noise, size);
	qsort(output, size / 4, 4, by_byte);
	memmove(output + 3, output, size);
	print_digest("qsort", size);
	for (size_t i = 0; i < size; i++)
		copy[i] = (char)('a' + noise[i] % 26);
	copy[size] = 0;
	snprintf(text, sizeof(text), "%.40g %Lg", 1.0 / (double)size, 3.0L / size);
	regexec(&pattern, text, 1, &match, 0);
	printf("%s %a %d %zu %zu %d %s", text, strtod(text, NULL), match.rm_eo, strlen(copy),
	       strcspn(copy, "qz"), !strstr(copy, "ab"), asctime(gmtime(&moment)));
	regfree(&pattern);
	free(copy);
}

static void use_libm(double x)
{
	static double (*const doubles[])(double) = { sin, cos, tan, atan,   exp,   log,	  cbrt,
						     erf, j0,  y1,  tgamma, log1p, expm1, asinh };
	static float (*const floats[])(float) = { sinf, cosf, tanf, expf, logf, erfcf, tanhf };

	for (size_t i = 0; i < COUNT(doubles); i++)
		printf("%a ", doubles[i](x));
	for (size_t i = 0; i < COUNT(floats); i++)
		printf("%a ", floats[i]((float)x));
	printf("%a %a %La\n", pow(x, 1.7), fmod(x, 0.3), sinl(x));
}

static void use_symmetric(int size)
{
	static const char *const digests[] = { "md5",	   "sha1",	 "sha256", "sha512",
					       "sha3-256", "blake2b512", "sm3",	   "ripemd160" };
	static const char *const ciphers[] = { "aes-128-cbc",	    "aes-256-gcm",
					       "aes-128-ctr",	    "aes-128-ocb",
					       "chacha20-poly1305", "camellia-128-cbc",
					       "des-ede3-cbc",	    "sm4-ctr",
					       "aria-128-gcm" };
	unsigned int length;
	int first, last;

	for (size_t i = 0; i < COUNT(digests); i++)
		if (EVP_Digest(noise, size, output, &length, EVP_get_digestbyname(digests[i]),
			       NULL))
			print_digest(digests[i], length);
	for (size_t i = 0; i < COUNT(ciphers); i++) {
		EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();

		if (!EVP_EncryptInit(context, EVP_get_cipherbyname(ciphers[i]), noise,
				     noise + 64) ||
		    !EVP_EncryptUpdate(context, output, &first, noise, size) ||
		    !EVP_EncryptFinal(context, output + first, &last))
			abort();
		if (EVP_CIPHER_CTX_get_tag_length(context) > 0)
			last += 16 * EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, 16,
							 output + first + last);
		print_digest(ciphers[i], first + last);
		EVP_CIPHER_CTX_free(context);
	}
}

static void use_asymmetric(int size)
{
	static const int curves[] = { NID_X9_62_prime256v1, NID_secp384r1, NID_secp521r1,
				      NID_sect283k1 };
	static const int keys[][2] = { { NID_X25519, 32 }, { NID_ED25519, 32 }, { NID_ED448, 57 } };
	BIGNUM *base = BN_bin2bn(noise + size, size, NULL), *modulus = BN_bin2bn(noise, size, NULL);
	BN_CTX *context = BN_CTX_new();

	BN_set_bit(modulus, 0);
	BN_mod_exp_mont_consttime(base, base, base, modulus, context, NULL);
	print_digest("power", BN_bn2bin(base, output));
	for (size_t i = 0; i < COUNT(curves); i++) {
		EC_GROUP *group = EC_GROUP_new_by_curve_name(curves[i]);
		EC_POINT *point = EC_POINT_new(group);

		EC_POINT_mul(group, point, base, EC_GROUP_get0_generator(group), modulus, context);
		print_digest("point", EC_POINT_point2oct(group, point, POINT_CONVERSION_COMPRESSED,
							 output, SIZE, context));
	}
	for (size_t i = 0, length = SIZE; i < COUNT(keys); i++, length = SIZE) {
		EVP_PKEY *key =
			EVP_PKEY_new_raw_private_key(keys[i][0], NULL, noise + size, keys[i][1]);

		EVP_PKEY_get_raw_public_key(key, output, &length);
		print_digest("key", length);
	}
}

int main(void)
{
	unsigned long state = 1;

	for (int i = 0; i < SIZE; i++) {
		state = state * 6364136223846793005 + 1;
		noise[i] = state >> 56;
	}
	for (int size = 1; size < SIZE; size += size / 3 + 1) {
		use_libc(size);
		use_libm(size / 37.0);
		use_symmetric(size);
	}
	for (int size = 32; size <= 256; size += 32)
		use_asymmetric(size);
	return 0;
}

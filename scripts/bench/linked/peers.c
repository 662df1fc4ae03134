// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kernel's job, done by a routine of OpenSSL or GMP on the kernel's own variables. KERNEL is its
 * file, and one more macro names the routine. peers.py builds these.
 */
#include <cpuid.h>
#include <gmp.h>
#include <string.h>

#define prepare prepare_kernel
#define compute compute_kernel
#include KERNEL
#undef prepare
#undef compute

/* The extensions of CPUID's leaf 7 that OpenSSL may use. */
#ifndef EXTENSIONS
#define EXTENSIONS 0
#endif

/* Each object has its own, so routines for several instruction sets share one program. */
unsigned int OPENSSL_ia32cap_P[4] = { 0, 0, EXTENSIONS, 0 };

void bn_mul_mont(void *out, const void *x, const void *y, const void *modulus, const void *inverse,
		 int limbs);
void ecp_nistz256_ord_mul_mont(void *out, const void *x, const void *y);
void x25519_fe51_mul(void *out, const void *x, const void *y);
void x25519_fe64_mul(void *out, const void *x, const void *y);
void sha256_block_data_order(void *state, const void *message, size_t blocks);
size_t SHA3_absorb(void *state, const void *message, size_t size, size_t rate);
void ChaCha20_ctr32(void *out, const void *in, size_t size, const void *key, const void *counter);
int poly1305_init(void *state, const void *key, void *routines);
void poly1305_blocks(void *state, const void *message, size_t size, unsigned int pad);
void poly1305_emit(void *state, void *tag, const void *nonce);
/* What mpn_mul_n comes to at these sizes, without the members that no shared library can hold. */
void __gmpn_mul_basecase(void *wide, const void *x, mp_size_t x_limbs, const void *y,
			 mp_size_t y_limbs);
mp_limb_t __gmpn_redc_1(void *out, void *wide, const void *modulus, mp_size_t limbs,
			mp_limb_t inverse);

void prepare(void)
{
	prepare_kernel();
}

#if defined(SHA256)
unsigned long compute(void)
{
	memcpy(digest, initial, sizeof(digest));
	sha256_block_data_order(digest, message, BLOCKS);
	return digest[0];
}
#elif defined(KECCAK)
unsigned long compute(void)
{
	uint64_t state[25] = { 0 };

	SHA3_absorb(state, message, sizeof(message), sizeof(message[0]));
	memcpy(digest, state, sizeof(digest));
	return digest[0];
}
#elif defined(CHACHA20)
unsigned long compute(void)
{
	uint32_t start[] = { counter, nonce[0], nonce[1], nonce[2] };

	ChaCha20_ctr32(ciphertext, plaintext, sizeof(plaintext), key, start);
	return ciphertext[BLOCKS - 1][15];
}
#elif defined(POLY1305)
unsigned long compute(void)
{
	uint64_t state[24];
	void *routines[2];

	poly1305_init(state, key, routines);
	poly1305_blocks(state, message, sizeof(message), 1);
	poly1305_emit(state, tag, &key[2]);
	return tag[0];
}
#else
#if defined(BN_MONTGOMERY)
static void peer_multiply(void *out, const void *x, const void *y)
{
	static const uint64_t inverse = NEGATED_INVERSE;

	bn_mul_mont(out, x, y, prime, &inverse, LIMBS);
}
#elif defined(GMP_MONTGOMERY)
static void peer_multiply(void *out, const void *x, const void *y)
{
	const mp_limb_t *modulus = (const void *)prime;
	mp_limb_t wide[2 * LIMBS], carry;

	__gmpn_mul_basecase(wide, x, LIMBS, y, LIMBS);
	carry = __gmpn_redc_1(out, wide, modulus, LIMBS, NEGATED_INVERSE);
	mpn_cnd_add_n(mpn_sub_n(out, out, modulus, LIMBS) & ~carry, out, out, modulus, LIMBS);
}
#else
#define peer_multiply PRODUCT
#endif

unsigned long compute(void)
{
	for (int n = 0; n < COUNT; n++)
		peer_multiply(product[n], a[n], b[n]);
	return product[COUNT - 1][0];
}
#endif

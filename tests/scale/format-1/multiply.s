	.globl prepare, compute
prepare:
	ret
compute:
	mov $1, %eax
	mov $500, %ecx
1:	imul $2, %rax, %rax
	imul $4, %rax, %rax
	add %rcx, %rax
	imul $8, %rax, %rax
	imul $77, %rax, %rax
	rol $7, %rax
	dec %ecx
	jnz 1b
	ret

#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# The guest's part of test_counters_in_guest.py. Prints what each step gave, under a heading.
readonly UNIT=/sys/module/fake_pmu/parameters
readonly EVENTS=r11,r12,r13,r14,r15,r16,r17,instructions,cycles

step() {
	printf '\n### %s\n' "$1"
	shift
	"$@" 2>errors
	printf '\n--- %s\n' $?
	cat errors
}

noise() {
	ordo noise "$@" --returns i64 --block all --core 1 --sample 16 --json
}

count_only() {
	noise counted.s --backend kmod --no-trace --samples 3 --warmup 1 --events "$@"
}

count() {
	count_only $EVENTS "$@"
}

tell_unit() {
	echo "$2" >"$UNIT/$1"
}

./interrupter &
step before cat /proc/interrupts
step noise noise plain.s --samples 20 --calls 2000 --trace
step after cat /proc/interrupts
kill $!
step hardware ordo doctor --core 1 --json --report report.json
step no_pmu count
step software count_only task-clock

insmod fake_pmu.ko
step not_emulated count
rmmod ordo
insmod ordo.ko

step one_call count --calls 1
step registers grep -r . /sys/module/ordo/parameters
step moves cat $UNIT/moves
step wraps cat $UNIT/wraps
tell_unit lose_every 41
step losing count --calls 5
step losses cat $UNIT/losses
tell_unit lose_every 0
step unsupported count_only r1234
step doctor ordo doctor --core 1 --json ${SOAK:+--report report.json}
tell_unit frozen 1
step frozen count
tell_unit frozen 0
tell_unit always_lost 1
step always_lost count
step held cat $UNIT/held

mount -t securityfs none /sys/kernel/security
echo confidentiality >/sys/kernel/security/lockdown
step restricted su nobody -c '/usr/local/bin/ordo doctor --core 1 --json'

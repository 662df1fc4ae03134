# SPDX-License-Identifier: GPL-2.0-or-later
"""The differential test over toolchains, shared by `make bench BENCH=matrix` and tests/matrix."""

# SPDX-License-Identifier: GPL-2.0-or-later
# The demanglers of C++ and Rust, as binutils has them.
ORDO_LIBS += -liberty

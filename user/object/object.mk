# SPDX-License-Identifier: GPL-2.0-or-later
# For demangling. libLLVM loads it anyway.
ORDO_LIBS += -l:libstdc++.so.6
# For debugging information, which may be compressed.
ORDO_LIBS += -ldw -lz

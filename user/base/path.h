/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paths and folders. */
#ifndef ORDO_BASE_PATH_H
#define ORDO_BASE_PATH_H

#include "base/base.h"

/* What comes before the last slash, or ".". The caller frees it. */
char *folder_of(const char *path);
/* What comes after it. */
const char *name_of(const char *path);
/* The path as seen from a folder, or from the working directory if that is NULL. Free it. */
char *path_from(const char *folder, const char *path);
/* Whether both paths exist and lead to one file or folder. */
bool same_file(const char *a, const char *b);
/* Makes a folder and those above it, unless they exist. */
int make_folders(const char *path);
/* Changes the working directory. Returns a file for directory_return, or a negative errno. */
int directory_enter(const char *path);
/* Accepts a negative one. */
void directory_return(int before);
/* A device or a pipe stays. */
void remove_if_regular(const char *path);

#endif

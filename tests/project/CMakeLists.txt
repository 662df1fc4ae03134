# SPDX-License-Identifier: GPL-2.0-or-later
cmake_minimum_required(VERSION 3.16)
project(blur C)

set(CMAKE_BUILD_TYPE RelWithDebInfo)
add_library(picture SHARED blur.c)
add_executable(blur main.c)
target_link_libraries(blur picture)

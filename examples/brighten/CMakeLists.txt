cmake_minimum_required(VERSION 3.16)
project(brighten C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_library(image image.c)

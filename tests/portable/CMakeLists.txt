# An engine's build, which takes the library as a subdirectory and has flags of its own.
cmake_minimum_required(VERSION 3.16)
project(engine C)
add_compile_options(-ffast-math -Wall -Wextra -Werror)

file(COPY /usr/include/zstd.h /usr/include/zstd_errors.h DESTINATION zstd)
add_library(recorded-zstd STATIC recorded_zstd.c)
target_include_directories(recorded-zstd PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/zstd")
set(SHADERD_ZSTD recorded-zstd CACHE STRING "")

add_subdirectory(../.. shaderd)

add_executable(digests digests.c)
target_compile_options(digests PRIVATE -O1 -fno-fast-math)
if(shaderd_is_x86)
    target_compile_options(digests PRIVATE -msse2 -mfpmath=sse)
endif()
target_link_options(digests PRIVATE -static -Wl,--wrap=malloc)
target_link_libraries(digests PRIVATE shaderd::compiler)

add_executable(read_pack read_pack.c)
target_link_options(read_pack PRIVATE -static)
target_link_libraries(read_pack PRIVATE shaderd::pack)

set_target_properties(shaderd-opt PROPERTIES EXCLUDE_FROM_ALL OFF)
target_link_options(shaderd-opt PRIVATE -static)

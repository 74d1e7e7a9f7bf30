# libshaderd-compiler and libshaderd-pack, for an engine's own build and for platforms other than Linux:
#
#     add_subdirectory(shaderd)
#     target_link_libraries(engine PRIVATE shaderd::compiler shaderd::pack)
#
# The daemon, libshaderd and shaderctl are built by the Makefile.
cmake_minimum_required(VERSION 3.16)
file(STRINGS Makefile version REGEX "^VERSION := ")
string(REPLACE "VERSION := " "" version "${version}")
project(shaderd VERSION ${version} LANGUAGES C)

if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
    message(FATAL_ERROR "libshaderd-compiler needs gcc or clang; MSVC can link a DLL that they built.")
endif()
include(packaging/cmake/build.cmake)

shaderd_borrow_headers(XXHASH xxhash.h xxhash.h)
shaderd_borrow_headers(SPIRV spirv/unified1/spirv.h spirv)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compiler/sources.txt)
file(STRINGS compiler/sources.txt sources)
shaderd_add_library(compiler ${sources})

if(CMAKE_SIZEOF_VOID_P EQUAL 8 AND shaderd_is_x86 AND NOT WIN32)
    set_source_files_properties(base/hash_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
    set_source_files_properties(base/hash_avx512.c PROPERTIES COMPILE_OPTIONS -mavx512f)
endif()

# libshaderd-pack needs zstd, so it is built only for a target that links shaderd::pack. Set
# SHADERD_ZSTD to the engine's own target for zstd, which then also supplies the headers.
set(SHADERD_ZSTD zstd CACHE STRING "The target or library that shaderd::pack takes zstd from")
file(GLOB sources CONFIGURE_DEPENDS cache/pack/code/*.c cache/pack/reader/*.c)
shaderd_add_library(pack ${sources})
set_target_properties(shaderd-pack shaderd-pack-objects PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(shaderd-pack-objects PRIVATE ${SHADERD_ZSTD})
target_link_libraries(shaderd-pack PRIVATE ${SHADERD_ZSTD})

# shaderd-opt is part of the default build only where this is the top-level project.
file(GLOB sources CONFIGURE_DEPENDS client/opt/*.c)
add_executable(shaderd-opt ${sources} base/message.c)
add_executable(shaderd::opt ALIAS shaderd-opt)
shaderd_set_flags(shaderd-opt)
target_link_libraries(shaderd-opt PRIVATE shaderd::compiler)
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set_target_properties(shaderd-opt PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# libshaderd-compiler alone, for an engine's own build and for platforms other than Linux:
#
#     add_subdirectory(shaderd)
#     target_link_libraries(engine PRIVATE shaderd::compiler)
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

# What CMakeLists.txt does for each of its targets.
include(CheckCSourceCompiles)
check_c_source_compiles("
    #if !defined(__x86_64__) && !defined(__i386__)
    #error
    #endif
    int main(void) { return 0; }" shaderd_is_x86)

# Finds headers that serve every platform alike. They are copied, since the folder that holds them
# may also hold the C library of a system other than the target.
function(shaderd_borrow_headers name header)
    find_path(SHADERD_${name}_HEADERS ${header}
        HINTS ENV VULKAN_SDK PATHS /usr/local /usr PATH_SUFFIXES include Include NO_CMAKE_FIND_ROOT_PATH)
    if(NOT SHADERD_${name}_HEADERS)
        message(FATAL_ERROR "Set SHADERD_${name}_HEADERS to the folder that holds ${header}.")
    endif()
    foreach(item IN LISTS ARGN)
        file(COPY "${SHADERD_${name}_HEADERS}/${item}" DESTINATION "${PROJECT_BINARY_DIR}/borrowed")
    endforeach()
endfunction()

# Sets the flags that our sources need, whatever those of the engine around them are.
function(shaderd_set_flags target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON UNITY_BUILD OFF
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
    target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/borrowed")
    target_compile_definitions(${target} PRIVATE SHADERD_RELEASE="${PROJECT_VERSION}")
    target_compile_options(${target} PRIVATE -fno-fast-math -fno-lto $<$<CONFIG:>:-O2>)
    if(shaderd_is_x86)
        target_compile_options(${target} PRIVATE -msse2 -mfpmath=sse)
    endif()
endfunction()

# Makes libshaderd-NAME, known as shaderd::NAME: static, unless BUILD_SHARED_LIBS is set.
function(shaderd_add_library name)
    set(library shaderd-${name})
    add_library(${library}-objects OBJECT ${ARGN})
    shaderd_set_flags(${library}-objects)
    set(objects $<TARGET_OBJECTS:${library}-objects>)

    if(BUILD_SHARED_LIBS AND WIN32)
        target_compile_definitions(${library}-objects PRIVATE "SHADERD_API=__declspec(dllexport)")
    elseif(NOT BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        # One object in which only the public names are global, so none can clash with the engine's.
        set(sealed "${PROJECT_BINARY_DIR}/${library}.o")
        separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
        list(FILTER flags INCLUDE REGEX "^(-m|--target=)")
        if(CMAKE_C_COMPILER_TARGET)
            list(APPEND flags --target=${CMAKE_C_COMPILER_TARGET})
        endif()
        add_custom_command(OUTPUT "${sealed}" DEPENDS ${library}-objects ${objects}
            COMMAND "${CMAKE_C_COMPILER}" ${flags} -r -nostdlib -o "${sealed}" ${objects}
            COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=shaderd_*
                --keep-global-symbol=__* --weaken-symbol=shaderd_* "${sealed}"
            COMMAND_EXPAND_LISTS VERBATIM)
        set(objects "${sealed}")
    endif()

    add_library(${library} ${objects})
    add_library(shaderd::${name} ALIAS ${library})
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C SOVERSION 0)
    target_include_directories(${library} INTERFACE "${PROJECT_SOURCE_DIR}/include")
    target_link_libraries(${library} PRIVATE $<$<BOOL:${UNIX}>:m>)
endfunction()

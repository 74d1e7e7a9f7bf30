# shaderd_add_shaders(TARGET
#     SOURCES FILE...                GLSL or SPIR-V
#     OUTPUT_DIR DIR [HEADERS]       a file for each, or a C header that TARGET can include
#     | PACK FILE [VARIANTS FILE]    or one pack of them all
#     [BASE_DIR DIR]                 names keep their folders below this; the current one by default
#     [DEFINES NAME[=VALUE]...] [INCLUDE_DIRECTORIES DIR...] [OPTIONS OPTION...])
#
# Compiles shaders to SPIR-V before TARGET is built, and again when they or their includes change.
# Relative inputs are in the current source folder, and outputs in the current binary folder.
cmake_policy(PUSH)
if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()

# Sets `output` to a source's file below OUTPUT_DIR, and adds the rule that makes it.
macro(_shaderd_add_file_rule)
    file(RELATIVE_PATH name "${arg_BASE_DIR}" "${source}")
    if(name MATCHES "^\\.\\./" OR IS_ABSOLUTE "${name}")
        message(FATAL_ERROR "shaderd_add_shaders: ${source} is not below BASE_DIR, ${arg_BASE_DIR}")
    endif()
    string(REGEX REPLACE "\\.(spv|spirv|bin)$" "" name "${name}")
    set(output "${arg_OUTPUT_DIR}/${name}.spv")
    set(header)
    if(arg_HEADERS)
        string(MAKE_C_IDENTIFIER "${name}" array)
        set(header --header ${array})
        string(APPEND output .h)
    endif()
    string(SHA1 depfile "${output}")
    get_filename_component(folder "${output}" DIRECTORY)
    add_custom_command(OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND shaderd::shaderctl compile --emit spirv ${options} ${header}
            --depfile "${depfiles}/${depfile}.d" -o "${output}" "${source}"
        DEPENDS "${source}" shaderd::shaderctl DEPFILE "${depfiles}/${depfile}.d"
        COMMENT "Compiling shader ${name}" COMMAND_EXPAND_LISTS VERBATIM)
endmacro()

macro(_shaderd_add_pack_rule)
    if(arg_VARIANTS)
        get_filename_component(arg_VARIANTS "${arg_VARIANTS}" ABSOLUTE)
        list(APPEND options --variants "${arg_VARIANTS}")
    endif()
    string(SHA1 depfile "${arg_PACK}")
    get_filename_component(folder "${arg_PACK}" DIRECTORY)
    get_filename_component(name "${arg_PACK}" NAME)
    add_custom_command(OUTPUT "${arg_PACK}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND shaderd::shaderctl pack ${options} --relative-to "${arg_BASE_DIR}"
            --depfile "${depfiles}/${depfile}.d" -o "${arg_PACK}" ${sources}
        DEPENDS ${sources} ${arg_VARIANTS} shaderd::shaderctl DEPFILE "${depfiles}/${depfile}.d"
        COMMENT "Packing shaders into ${name}" COMMAND_EXPAND_LISTS VERBATIM)
endmacro()

function(shaderd_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg HEADERS "OUTPUT_DIR;PACK;VARIANTS;BASE_DIR"
        "SOURCES;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
    if(CMAKE_VERSION VERSION_LESS 3.20)
        message(FATAL_ERROR "shaderd_add_shaders needs CMake 3.20, for its depfiles")
    elseif(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
        message(FATAL_ERROR "shaderd_add_shaders: list the shaders after SOURCES")
    elseif((arg_PACK AND (arg_OUTPUT_DIR OR arg_HEADERS)) OR NOT (arg_PACK OR arg_OUTPUT_DIR))
        message(FATAL_ERROR "shaderd_add_shaders: give either OUTPUT_DIR [HEADERS] or PACK")
    elseif(arg_VARIANTS AND NOT arg_PACK)
        message(FATAL_ERROR "shaderd_add_shaders: VARIANTS needs PACK")
    endif()

    set(options --quiet ${arg_OPTIONS})
    foreach(define IN LISTS arg_DEFINES)
        list(APPEND options "-D${define}")
    endforeach()
    foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
        get_filename_component(folder "${folder}" ABSOLUTE)
        list(APPEND options "-I${folder}")
    endforeach()
    set(sources)
    foreach(source IN LISTS arg_SOURCES)
        get_filename_component(source "${source}" ABSOLUTE)
        list(APPEND sources "${source}")
    endforeach()
    list(REMOVE_DUPLICATES sources)
    if(NOT arg_BASE_DIR)
        set(arg_BASE_DIR .)
    endif()
    get_filename_component(arg_BASE_DIR "${arg_BASE_DIR}" ABSOLUTE)
    set(depfiles "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles")

    set(outputs)
    if(arg_PACK)
        get_filename_component(arg_PACK "${arg_PACK}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
        _shaderd_add_pack_rule()
        set(outputs "${arg_PACK}")
    else()
        get_filename_component(arg_OUTPUT_DIR "${arg_OUTPUT_DIR}" ABSOLUTE
            BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
        foreach(source IN LISTS sources)
            _shaderd_add_file_rule()
            list(APPEND outputs "${output}")
        endforeach()
    endif()

    # A target of their own, since the rules are known only in this folder and TARGET may not be.
    set(number 1)
    while(TARGET ${target}_shaders_${number})
        math(EXPR number "${number} + 1")
    endwhile()
    add_custom_target(${target}_shaders_${number} DEPENDS ${outputs})
    add_dependencies(${target} ${target}_shaders_${number})
    if(arg_HEADERS)
        target_include_directories(${target} PRIVATE "${arg_OUTPUT_DIR}")
    endif()
endfunction()

cmake_policy(POP)

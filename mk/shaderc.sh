#!/bin/sh
# Finds libshaderc for mk/glsl.mk: below PREFIX if that is set, and otherwise where CC looks.
set -eu

preprocess() {
    $CC ${PREFIX:+-isystem "$PREFIX/include"} -E -P -x c -
}

# locate FILE prints the path of a library, or fails.
locate() {
    if [ "$PREFIX" ]; then
        set -- "$PREFIX/lib/$1" "$PREFIX/lib64/$1"
    else
        set -- "$($CC -print-file-name="$1")"
    fi
    for path; do
        [ -e "$path" ] && realpath -s "$path" && return
    done
    return 1
}

# Debian 12's shared library lacks symbols, and its "combined" archive is not. So archives are taken
# where there are any, with whichever of its parts this version of glslang has.
archives() {
    locate libshaderc_combined.a >/dev/null && locate libSPIRV-Tools.a >/dev/null || return 1
    echo -Wl,--start-group
    for name in shaderc_combined SPIRV glslang MachineIndependent GenericCodeGen OSDependent \
        OGLCompiler HLSL SPIRV-Tools-opt SPIRV-Tools; do
        locate "lib$name.a" || :
    done
    echo -Wl,--end-group -lstdc++
}

shared_libraries() {
    shaderc=$(locate libshaderc_shared.so || locate libshaderc.so) || return 1
    tools=$(locate libSPIRV-Tools.so || locate libSPIRV-Tools-shared.so) || return 1
    echo "$shaderc" "$tools" ${PREFIX:+"-Wl,-rpath,${shaderc%/*}"}
}

# libraries prints what to link, or nothing if something is missing.
libraries() {
    printf '#if __has_include(<%s>)\nfound\n#endif\n' shaderc/shaderc.h glslang/build_info.h \
        spirv-tools/libspirv.h seccomp.h | preprocess 2>/dev/null | grep -c found | grep -qx 4 &&
        { archives || shared_libraries; }
}

# header FILE... prints what this shaderc can do, and a digest of the files.
header() {
    interface=$(echo '#include <shaderc/shaderc.h>' | preprocess)
    count() { echo "$interface" | grep -o "$1" | sort -u | grep -c . || :; }
    package=$(locate pkgconfig/shaderc.pc) || package=/dev/null
    echo "#define SHADERC_VERSION \"$(sed -n 's/^Version: *//p' "$package")\""
    echo "#define SHADERC_BUILD_DIGEST \"$(cat "$@" | sha256sum | cut -c -32)\""
    echo "#define SHADERC_LIMIT_COUNT $(count 'shaderc_limit_[a-z_]*')"
    echo "#define SHADERC_LAST_VULKAN_MINOR $(($(count 'shaderc_env_version_vulkan_1_.') - 1))"
    echo "#define SHADERC_PRESERVES_BINDINGS $(count 'options_set_preserve_bindings')"
}

"$@"

/* The options that print and exit. None starts a daemon. */
#include <stdio.h>
#include <stdlib.h>

#include "client/glslc/command.h"

static const char help[] =
    "Usage: shaderd-glslc [OPTION...] FILE...\n"
    "Compile GLSL or HLSL to SPIR-V as glslc does, through shaderd's warm front end\n"
    "and cache. A FILE of - is standard input.\n"
    "\n"
    "Input:\n"
    "  -DNAME[=VALUE]           Define a macro\n"
    "  -I DIR                   Look for includes in DIR\n"
    "  -x glsl|hlsl             The language of the files that follow\n"
    "  -fshader-stage=STAGE     Their stage: vert, frag, tesc, tese, geom, comp,\n"
    "                           task, mesh, rgen, rahit, rchit, rmiss, rint or rcall\n"
    "  -fentry-point=NAME       Their entry point, for HLSL\n"
    "  -std=VERSION             Override #version, as in 450core or 310es\n"
    "  -flimit='NAME VALUE...'  Set resource limits\n"
    "  -flimit-file FILE        Read them from FILE\n"
    "  -w                       Print no warnings\n"
    "  -Werror                  Fail on warnings\n"
    "\n"
    "Output:\n"
    "  -o FILE                  The output, or - for standard output (default a.spv)\n"
    "  -c                       Write a file for each input, named after it\n"
    "  -S                       Write SPIR-V assembly\n"
    "  -E                       Only preprocess, to standard output\n"
    "  -mfmt=bin|c|num          Write words as binary, a C initializer or numbers\n"
    "  -M, -MM                  Write a make rule in place of the output\n"
    "  -MD                      Write one as well, to the output's name with .d\n"
    "  -MF FILE                 Write it to FILE\n"
    "  -MT TARGET               Give it this target\n"
    "\n"
    "Code:\n"
    "  --target-env=ENV         vulkan1.0 (default) to vulkan1.4, or opengl4.5\n"
    "  --target-spv=VERSION     spv1.0 to spv1.6 (default: the environment's latest)\n"
    "  -O, -Os, -O0             Optimize for speed, for size, or not at all (default)\n"
    "  -g                       Keep the source and its lines for debuggers\n"
    "  -fpreserve-bindings      Keep unused bindings when optimizing\n"
    "  -fmax-id-bound=N         Fail if the optimized module needs more ids\n"
    "  -finvert-y               Negate the y of the position that is output\n"
    "  -fnan-clamp              Have min, max and clamp prefer a number to NaN\n"
    "\n"
    "Bindings:\n"
    "  -fauto-bind-uniforms     Number the resources that have no binding\n"
    "  -fauto-map-locations     Number the variables that have no location\n"
    "  -fauto-combined-image-sampler\n"
    "                           Drop samplers, and combine one with each texture\n"
    "  -fimage-binding-base, -fsampler-binding-base, -ftexture-binding-base,\n"
    "  -fubo-binding-base, -fcbuffer-binding-base, -fssbo-binding-base,\n"
    "  -fuav-binding-base [STAGE] N\n"
    "                           Number that kind of resource from N\n"
    "  -fresource-set-binding [STAGE] REGISTER SET BINDING...\n"
    "                           Place HLSL registers\n"
    "\n"
    "HLSL:\n"
    "  -fhlsl-16bit-types       Allow 16-bit types\n"
    "  -fhlsl-functionality1, -fhlsl_functionality1\n"
    "                           Use SPV_GOOGLE_hlsl_functionality1\n"
    "  -fhlsl-iomap             Take bindings from registers\n"
    "  -fhlsl-offsets           Pack GLSL's blocks by HLSL's rules\n"
    "\n"
    "  --show-limits            List the resource limits and their defaults\n"
    "  --version                Print the versions of shaderc and shaderd\n"
    "  -h, --help               Print this\n";

void exit_with_help(void)
{
    fputs(help, stdout);
    exit(EXIT_OK);
}

static void print_from_front_end(Shaderd__SourceJob job)
{
    shaderd_client *client;
    if (shaderd_client_create(&(shaderd_config){.flags = SHADERD_NO_DAEMON}, &client) != SHADERD_OK)
        exit_with_error("%s", shaderd_last_error());
    shaderd_result text;
    bool answered = run_job(client, job, "", 0, &text);
    if (answered)
        fwrite(text.data, 1, text.size_bytes, stdout);
    shaderd_result_release(&text);
    shaderd_client_free(client);
    if (!answered)
        exit(EXIT_FAILED);
}

void exit_with_version(void)
{
    print_from_front_end(SHADERD__SOURCE_JOB__JOB_VERSION);
    puts("shaderd " SHADERD_RELEASE "\n\nTarget: SPIR-V 1.0");
    exit(EXIT_OK);
}

void exit_with_limits(void)
{
    print_from_front_end(SHADERD__SOURCE_JOB__JOB_LIMITS);
    exit(EXIT_OK);
}

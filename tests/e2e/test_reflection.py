"""`--emit reflect` through the daemon. Expected values follow from each shader's source."""
import json

import pytest

from tests.proof.batch import compile_batch
from tests.proof.spirv import decode, encode, string_words
from tests.support import ROOT, assemble, find_tool, glslang, run
from tests.support.manual import examples, run_examples


class Reflection(dict):
    @property
    def entry(self):
        (entry,) = self["entry_points"]
        return entry

    def bindings(self, entry=None):
        """By name, or by the block's name if the variable has none."""
        return {binding["name"] or binding["type_name"]: {"set": each["set"], **binding}
                for each in (entry or self.entry)["descriptor_sets"]
                for binding in each["bindings"]}

    def type(self, record, key="type"):
        return self["types"][record[key]]

    def members(self, record):
        return {member["name"]: member for member in self.type(record)["members"]}


def pick(record, *keys):
    return tuple(record.get(key) for key in keys)


def access(record):
    marks = [("u", record["used"]), ("r", record["read"]), ("w", record["written"]),
             ("a", "atomic" in record["flags"])]
    return "".join(mark for mark, present in marks if present)


@pytest.fixture
def reflect(shared_daemon):
    return lambda module, *flags: Reflection(
        json.loads(shared_daemon.compile(module, "--emit", "reflect", *flags)))


@pytest.fixture
def of_glsl(reflect, tmp_path):
    def reflect_source(source, *flags, stage="comp", extensions="", target_env="vulkan1.1",
                       current=False):
        lines = [f"#extension GL_{name} : require" for name in extensions.split()]
        module = glslang("\n".join(["#version 460", *lines, source]),
                         tmp_path / "a.spv", stage, target_env, current=current)
        return reflect(module, *flags)
    return reflect_source


def assembly(declarations="", body="", head="", functions="", capabilities="", interface=""):
    return f"""
        OpCapability Shader
        {capabilities}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" {interface}
        {head}
        %void = OpTypeVoid
        %procedure = OpTypeFunction %void
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %uvec3 = OpTypeVector %uint 3
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %two = OpConstant %uint 2
        {declarations}
        {functions}
        %main = OpFunction %void None %procedure
        %start = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"""


@pytest.fixture
def of_assembly(reflect, tmp_path):
    def reflect_source(*flags, target_env="vulkan1.1", **parts):
        return reflect(assemble(assembly(**parts), tmp_path / "a.spv", target_env), *flags)
    return reflect_source


def test_every_kind_of_descriptor(of_glsl):
    found = of_glsl("""
        layout(set = 2, binding = 7) uniform sampler plain;
        layout(set = 2, binding = 1) uniform sampler2DArrayShadow combined[3][2];
        layout(set = 0, binding = 0) uniform texture2DMS sampled[];
        layout(set = 0, binding = 1, r11f_g11f_b10f) uniform image3D storage;
        layout(set = 0, binding = 2) uniform samplerBuffer texels;
        layout(set = 0, binding = 3) uniform textureBuffer separate_texels;
        layout(set = 0, binding = 4, r32ui) uniform uimageBuffer storage_texels;
        layout(set = 0, binding = 5) uniform U { int x; } block;
        layout(set = 0, binding = 6) buffer B { int x; } buffers[4];
        layout(set = 1, binding = 0, input_attachment_index = 3) uniform subpassInput attachment;
        layout(set = 1, binding = 1) uniform accelerationStructureEXT scene;
        layout(location = 0) flat in int i;
        void main() { textureSamples(sampler2DMS(sampled[i], plain)); }""",
                    stage="frag", extensions="EXT_ray_query EXT_nonuniform_qualifier",
                    target_env="vulkan1.2")
    bindings = found.bindings()
    assert [(name, *pick(each, "set", "binding", "descriptor_type", "count"))
            for name, each in bindings.items()] == [
        ("sampled", 0, 0, "SAMPLED_IMAGE", 0),
        ("storage", 0, 1, "STORAGE_IMAGE", 1),
        ("texels", 0, 2, "UNIFORM_TEXEL_BUFFER", 1),
        ("separate_texels", 0, 3, "UNIFORM_TEXEL_BUFFER", 1),
        ("storage_texels", 0, 4, "STORAGE_TEXEL_BUFFER", 1),
        ("block", 0, 5, "UNIFORM_BUFFER", 1),
        ("buffers", 0, 6, "STORAGE_BUFFER", 4),
        ("attachment", 1, 0, "INPUT_ATTACHMENT", 1),
        ("scene", 1, 1, "ACCELERATION_STRUCTURE_KHR", 1),
        ("combined", 2, 1, "COMBINED_IMAGE_SAMPLER", 6),
        ("plain", 2, 7, "SAMPLER", 1)]
    assert [each["set"] for each in found.entry["descriptor_sets"]] == [0, 1, 2]
    assert bindings["sampled"]["count_from"] == {"source": "runtime"}
    assert bindings["attachment"]["input_attachment_index"] == 3
    assert pick(found.type(bindings["storage"]), "dimension", "format", "flags") == (
        "3D", "B10G11R11_UFLOAT_PACK32", ["storage"])
    assert found.type(bindings["sampled"])["flags"] == ["multisampled"]
    assert found.type(found.type(bindings["combined"]), "element")["flags"] == ["depth", "arrayed"]
    assert "RayQueryKHR" in found["capabilities"] and "SPV_KHR_ray_query" in found["extensions"]
    assert pick(found, "spirv_version", "source") == (
        "1.5", {"language": "GLSL", "version": 460, "file": ""})


def test_a_tile_attachment_has_the_descriptor_of_its_image(reflect, tmp_path):
    module = glslang("""#version 460
        #extension GL_QCOM_tile_shading : require
        layout(binding = 1, tile_attachmentQCOM, rgba32f) uniform image2D colour;
        void main() {}""", tmp_path / "a.spv", "frag", "vulkan1.3", current=True)
    assert reflect(module).bindings()["colour"]["descriptor_type"] == "STORAGE_IMAGE"


@pytest.mark.parametrize("target_env", ["vulkan1.0", "vulkan1.2"])
def test_used_read_and_written(of_glsl, target_env):
    buffers = "idle loaded stored both counted measured in_callee in_orphan".split()
    images = "queried image_read image_written image_atomic passed".split()
    found = of_glsl(
        "".join(f"layout(binding = {n}) buffer B{n} {{ uint a, b, c[]; }} {name};\n"
                for n, name in enumerate(buffers))
        + "".join(f"layout(binding = {n + 10}, r32ui) uniform uimage2D {name};\n"
                  for n, name in enumerate(images[:-1])) + """
        layout(binding = 20) uniform usampler2D passed;
        layout(binding = 21) uniform usampler2D passed_and_ignored;
        layout(binding = 22) readonly restrict buffer R { uint a; } qualified;
        uint fetch(usampler2D a, usampler2D b) { return texelFetch(a, ivec2(0), 0).x; }
        uint forward(usampler2D a, usampler2D b) { in_callee.b = 1; return fetch(b, a); }
        void orphan() { in_orphan.a = 1; }
        void main() {
            stored.a = loaded.b + loaded.c[1] + measured.c.length() + imageSize(queried).x;
            both.a += atomicAdd(counted.a, qualified.a) + forward(passed_and_ignored, passed);
            imageStore(image_written, ivec2(0), imageLoad(image_read, ivec2(0)));
            imageAtomicAdd(image_atomic, ivec2(0), 1);
        }""", target_env=target_env)
    bindings = found.bindings()
    listed = "u" * (target_env == "vulkan1.2")  # From SPIR-V 1.4, glslang lists every global.
    assert {name: access(each) for name, each in bindings.items()} == {
        "idle": listed, "loaded": "ur", "stored": "uw", "both": "urw", "counted": "urwa",
        "measured": "u", "in_callee": "uw", "in_orphan": listed, "queried": "u",
        "image_read": "ur", "image_written": "uw", "image_atomic": "urwa", "passed": "ur",
        "passed_and_ignored": "u", "qualified": "ur"}
    assert {bindings[name]["descriptor_type"] for name in buffers} == {"STORAGE_BUFFER"}
    assert [bindings[name]["used_members"] for name in ("idle", "loaded", "measured", "in_callee")
            ] == [[], [1, 2], [2], [1]]
    assert bindings["qualified"]["flags"] == ["non_writable", "restrict"]


@pytest.mark.parametrize("flags", [[], ["-O", "--freeze-specs"], ["--entry", "main"]])
def test_what_the_entry_point_lists_is_used(of_glsl, flags):
    found = of_glsl("""
        layout(binding = 0) buffer A { uint a; };
        layout(binding = 1) buffer B { uint b; };
        layout(push_constant) uniform P { uint p; };
        layout(constant_id = 0) const bool F = false;
        void main() { a = 1; if (F) b = p; }""", *flags, target_env="vulkan1.3")
    frozen = "--freeze-specs" in flags
    assert [access(each) for each in [*found.bindings().values(), *found.entry["push_constants"]]
            ] == (["uw", "u", "u"] if frozen else ["uw", "uw", "ur"])


def test_an_idle_input_is_used_since_it_needs_an_attribute(of_glsl):
    entry = of_glsl("""
        layout(location = 0) in vec4 idle;
        layout(location = 0) out Data { vec4 a, b; } data;
        void main() { data.a = vec4(1); }""", stage="vert").entry
    assert [access(each) for each in entry["inputs"] + entry["outputs"]] == ["u", "uw", "u"]


def sampler_pairs(entry):
    return [(each["image"]["name"], each["sampler"]["name"], each["comparison"])
            for each in entry["sampler_pairs"]]


@pytest.mark.parametrize("flags", [[], ["-O"]])
def test_images_are_paired_with_their_samplers(of_glsl, flags):
    found = of_glsl("""
        layout(binding = 0) uniform texture2D albedo, normals[4];
        layout(binding = 1) uniform texture2D depth;
        layout(binding = 2) uniform texture2D idle;
        layout(binding = 3) uniform sampler linear;
        layout(binding = 4) uniform sampler nearest;
        layout(binding = 5) uniform samplerShadow less;
        layout(binding = 6) uniform sampler2DShadow combined_shadow;
        layout(binding = 7) uniform sampler2D combined;
        layout(location = 0) out vec4 o;
        vec4 inner(sampler s, texture2D t) { return texture(sampler2D(t, s), o.xy); }
        vec4 outer(texture2D t, sampler s) { return inner(s, t); }
        float shadow(texture2D t) { return texture(sampler2DShadow(t, less), o.xyz); }
        void main() {
            o = outer(albedo, linear) + outer(normals[int(o.x)], nearest) + inner(nearest, depth);
            o += shadow(depth) + texture(combined_shadow, o.xyz) + texture(combined, o.xy);
        }""", *flags, stage="frag")
    assert sorted(sampler_pairs(found.entry)) == [
        ("albedo", "linear", False), ("depth", "less", True), ("depth", "nearest", False),
        ("normals", "nearest", False)]
    assert [name for name, each in found.bindings().items() if "comparison" in each["flags"]] == [
        "depth", "less", "combined_shadow"]


def test_an_image_whose_trail_is_lost_may_be_any_that_is_used(of_assembly):
    kinds = {"a": "image", "b": "image", "idle": "image", "s": "sampler", "t": "sampler"}
    found = of_assembly(
        head="".join(f'OpName %{name} "{name}"\n' for name in kinds)
        + "".join(f"OpDecorate %{name} Binding {n}\n" for n, name in enumerate(kinds)),
        declarations="""
            %image = OpTypeImage %uint 2D 0 0 0 1 Unknown
            %sampler = OpTypeSampler
            %both = OpTypeSampledImage %image
            %to_image = OpTypePointer UniformConstant %image
            %to_sampler = OpTypePointer UniformConstant %sampler
            %to_local = OpTypePointer Function %image
            """ + "".join(f"%{name} = OpVariable %to_{kind} UniformConstant\n"
                          for name, kind in kinds.items()),
        body="""
            %local = OpVariable %to_local Function
            %image_a = OpLoad %image %a
            %image_b = OpLoad %image %b
            %sampler_s = OpLoad %sampler %s
            %sampler_t = OpLoad %sampler %t
            OpStore %local %image_a
            %lost = OpLoad %image %local
            %first = OpSampledImage %both %lost %sampler_s
            %second = OpSampledImage %both %image_b %sampler_t""")
    assert sampler_pairs(found.entry) == [("a", "s", False), ("b", "s", False), ("b", "t", False)]


def test_pointers_are_followed_through_selects_phis_and_calls(of_assembly):
    names = "selected also_selected joined carried passed kept initial".split()
    found = of_assembly(
        capabilities="OpCapability VariablePointers",
        head="OpExecutionMode %main LocalSize 1 1 1\n"
        + "".join(f'OpName %{name} "{name}"\n' for name in names)
        + "".join(f"OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {n}\n"
                  for n, name in enumerate(names))
        + "OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0",
        declarations="""
            %block = OpTypeStruct %uint
            %to_block = OpTypePointer StorageBuffer %block
            %to_uint = OpTypePointer StorageBuffer %uint
            %to_pointer = OpTypePointer Private %to_block
            %takes_pointer = OpTypeFunction %void %to_block
            %unknown = OpUndef %bool
        """ + "".join(f"%{name} = OpVariable %to_block StorageBuffer\n" for name in names)
        + "%slot = OpVariable %to_pointer Private %initial",
        functions="""
            %clear = OpFunction %void None %takes_pointer
            %parameter = OpFunctionParameter %to_block
            %clear_start = OpLabel
            %word = OpAccessChain %to_uint %parameter %zero
            OpStore %word %zero
            OpReturn
            OpFunctionEnd""",
        body="""
            %choice = OpSelect %to_block %unknown %selected %also_selected
            OpSelectionMerge %join None
            OpBranchConditional %unknown %arm %join
            %arm = OpLabel
            OpBranch %join
            %join = OpLabel
            %merged = OpPhi %to_block %choice %start %joined %arm
            %value = OpLoad %block %merged
            %nothing = OpFunctionCall %void %clear %passed
            OpStore %slot %kept
            OpBranch %loop
            %loop = OpLabel
            %turn = OpPhi %to_block %passed %join %copy %loop
            OpStore %turn %value
            %copy = OpCopyObject %to_block %carried
            OpLoopMerge %end %loop None
            OpBranchConditional %unknown %loop %end
            %end = OpLabel""")
    uses = {name: access(each) for name, each in found.bindings().items()}
    assert [uses[name] for name in ("selected", "also_selected", "joined")] == ["ur"] * 3
    # Where the trail is lost, no access is ruled out.
    assert [uses[name] for name in ("carried", "passed", "kept", "initial")] == ["urw"] * 4


def test_block_layouts(of_glsl):
    found = of_glsl("""
        struct Light { vec3 colour; float range; vec2 cone; };
        layout(binding = 0, std140) uniform U {
            float scale; mat2x3 columns; layout(row_major) mat2x3 rows; float weights[3];
            Light lights[2]; layout(row_major) mat4x2 bones[2]; vec3 last;
        } u;
        layout(binding = 1, scalar) buffer S { int count; dvec3 points[]; } s;
        void main() {}""", extensions="EXT_scalar_block_layout")
    block, open_ended = found.bindings().values()
    members = found.members(block)
    assert [(*pick(each, "type_name", "offset", "size", "matrix_stride"),
             "row_major" in each["flags"]) for each in members.values()] == [
        ("float32", 0, 4, None, False), ("float32x2x3", 16, 32, 16, False),
        ("float32x2x3", 48, 48, 16, True), ("array", 96, 48, None, False),
        ("array", 144, 64, None, False), ("array", 208, 64, 16, True),
        ("float32x3", 272, 12, None, False)]
    lights = found.type(members["lights"])
    assert pick(lights, "length", "stride") == (2, 32)
    assert pick(found.type(lights, "element"), "name", "size") == ("Light", 24)
    assert (block["size"], open_ended["size"]) == (284, 8)
    assert pick(found.type(found.members(open_ended)["points"]), "length_from", "stride") == (
        {"source": "runtime"}, 24)


@pytest.mark.parametrize("members, offset, size", [
    ("float a;", 0, 4),
    ("vec4 a; vec3 b;", 0, 28),
    ("layout(offset = 64) mat2 a; int b;", 64, 20),
    ("layout(offset = 32) int a; layout(offset = 8) vec2 b;", 8, 28),
    ("layout(offset = 6) uint16_t a; uint8_t b;", 4, 8),
])
def test_push_constant_ranges_are_not_padded_to_16(of_glsl, members, offset, size):
    found = of_glsl(f"""
        layout(push_constant) uniform P {{ {members} }} p;
        void main() {{ float(p.a); }}""", extensions="EXT_shader_explicit_arithmetic_types")
    (block,) = found.entry["push_constants"]
    assert pick(block, "name", "offset", "size", "used_members") == ("p", offset, size, [0])


def test_buffer_references_that_point_to_themselves(of_glsl):
    found = of_glsl("""
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer List { Node heads[2]; };
        layout(buffer_reference) buffer Node { Node next; List owner; int value; };
        layout(push_constant) uniform P { Node root; int extra; };
        void main() { root.next.owner.heads[1].value = extra; }""",
                    extensions="EXT_buffer_reference")
    (block,) = found.entry["push_constants"]
    assert (block["size"], access(block)) == (12, "ur")
    pointer = found.members(block)["root"]
    node = found.type(found.type(pointer), "element")
    assert pick(node, "name", "size") == ("Node", 20)
    following, owner, _ = node["members"]
    assert following["type"] == pointer["type"]
    (heads,) = found.type(found.type(owner), "element")["members"]
    assert found.type(heads)["element"] == pointer["type"]


SPECIALIZED_LENGTHS = """
    layout(constant_id = 4) const int N = 3;
    layout(constant_id = 9) const int M = 5;
    layout(binding = 0) uniform sampler2D plain[N];
    layout(binding = 1) uniform sampler2D computed[N * 2 + 1];
    layout(binding = 2) uniform sampler2D by_both[N > 3 ? N : M];
    layout(binding = 3) uniform sampler2D nested[M][2];
    layout(binding = 4) buffer B { int first; vec2 values[N + 1]; } b;
    void main() {
        b.values[0] = textureSize(plain[0], 0) + textureSize(computed[0], 0)
            + textureSize(by_both[0], 0) + textureSize(nested[0][0], 0);
    }"""


def test_lengths_from_specialization_constants(of_glsl):
    bindings = of_glsl(SPECIALIZED_LENGTHS).bindings()
    assert [pick(each, "count", "count_from") for each in bindings.values()] == [
        (3, {"source": "specializable", "constant_id": 4}),
        (7, {"source": "derived", "constant_id": 4}),
        (5, {"source": "derived"}),
        (10, {"source": "derived", "constant_id": 9}),
        (1, None)]
    assert bindings["b"]["size"] == 8 + 4 * 8


@pytest.mark.parametrize("flags", [(), ("-O",)])
def test_reflection_describes_the_specialized_shader(of_glsl, flags):
    found = of_glsl(SPECIALIZED_LENGTHS, "--spec", "N=8", "--freeze-specs", *flags)
    bindings = found.bindings()
    assert [pick(each, "count", "count_from") for each in bindings.values()] == [
        (8, None), (17, None), (8, None), (10, None), (1, None)]
    assert bindings["b"]["size"] == 8 + 9 * 8
    assert found["specialization_constants"] == []


def test_specialization_constants(of_glsl):
    constants = [("bool", "true", "bool", 4, True), ("int", "-7", "int32", 4, -7),
                 ("uint", "4000000000u", "uint32", 4, 4000000000),
                 ("float", "-0.375", "float32", 4, -0.375), ("double", "0.1lf", "float64", 8, 0.1),
                 ("float16_t", "1.5hf", "float16", 2, 1.5), ("int16_t", "-2s", "int16", 2, -2),
                 ("uint64_t", "18446744073709551615ul", "uint64", 8, "18446744073709551615"),
                 ("float", "-1.0 / 0.0", "float32", 4, "-inf")]
    found = of_glsl("".join(f"layout(constant_id = {n}) const {glsl} c{n} = {value};\n"
                            for n, (glsl, value, *_) in enumerate(constants)) + "void main() {}",
                    extensions="EXT_shader_explicit_arithmetic_types")["specialization_constants"]
    assert [pick(each, "id", "name", "type_name", "size", "default") for each in found] == [
        (n, f"c{n}", *expected) for n, (_, _, *expected) in enumerate(constants)]
    assert [found[n]["default_bits"] for n in (0, 3, 6)] == ["0x1", "0xbec00000", "0xfffe"]


SIZE_CONSTANTS = """
    %x = OpSpecConstant %uint 8
    %twice = OpSpecConstantOp %uint IMul %x %two
    %listed = OpSpecConstantComposite %uvec3 %x %twice %one
    %fixed = OpConstantComposite %uvec3 %two %one %two
    %computed = OpSpecConstantOp %uvec3 IAdd %listed %fixed"""
DIRECT, DERIVED = ({"source": source, "constant_id": 5} for source in ("specializable", "derived"))


@pytest.mark.parametrize("head, size, sources", [
    ("OpExecutionMode %main LocalSize 4 5 6", [4, 5, 6], None),
    ("OpExecutionModeId %main LocalSizeId %x %twice %two", [8, 16, 2], [DIRECT, DERIVED, None]),
    ("OpExecutionMode %main LocalSize 4 5 6\nOpDecorate %fixed BuiltIn WorkgroupSize",
     [2, 1, 2], None),
    ("OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %listed BuiltIn WorkgroupSize",
     [8, 16, 1], [DIRECT, DERIVED, None]),
    ("OpExecutionModeId %main LocalSizeId %one %one %one\n"
     "OpDecorate %computed BuiltIn WorkgroupSize", [10, 17, 3], [DERIVED] * 3),
], ids=["LocalSize", "LocalSizeId", "built-in wins", "specialized built-in", "computed built-in"])
def test_workgroup_size(of_assembly, head, size, sources):
    entry = of_assembly(head=f"{head}\nOpDecorate %x SpecId 5", declarations=SIZE_CONSTANTS,
                        target_env="vulkan1.3").entry
    assert pick(entry, "workgroup_size", "workgroup_size_from") == (size, sources)


def test_specialized_workgroup_size(of_glsl):
    entry = of_glsl("layout(local_size_x_id = 0, local_size_y = 2) in; void main() {}",
                    "--spec", "0=48").entry
    assert pick(entry, "workgroup_size", "workgroup_size_from") == ([48, 2, 1], None)


def described(variables):
    return [pick(each, "name", "location", "location_count", "component", "format")
            for each in variables]


def test_vertex_inputs_and_outputs(of_glsl):
    entry = of_glsl("""
        layout(location = 8) in dvec3 wide;
        layout(location = 0) in mat4x3 transform;
        layout(location = 4) in ivec2 pairs[3];
        layout(location = 7, component = 3) in uint packed;
        layout(location = 10) in f16vec4 small;
        layout(location = 2) out Data {
            flat int id; noperspective dmat2x3 m; centroid vec2 uv;
        } data;
        out Spread { layout(location = 20) vec4 far; layout(location = 0) float near; };
        void main() { gl_Position = vec4(transform[0], gl_VertexIndex); data.id = pairs[1].x; }""",
                    stage="vert", extensions="EXT_shader_explicit_arithmetic_types").entry
    assert described(entry["inputs"]) == [
        ("transform", 0, 4, 0, "R32G32B32_SFLOAT"), ("pairs", 4, 3, 0, "R32G32_SINT"),
        ("packed", 7, 1, 3, "R32_UINT"), ("wide", 8, 2, 0, "R64G64B64_SFLOAT"),
        ("small", 10, 1, 0, "R16G16B16A16_SFLOAT")]
    assert [pick(each, "parent", "name", "location", "flags", "written")
            for each in entry["outputs"]] == [
        ("Spread", "near", 0, [], False), ("data", "id", 2, ["flat"], True),
        ("data", "m", 3, ["no_perspective"], False), ("data", "uv", 7, ["centroid"], False),
        ("Spread", "far", 20, [], False)]
    assert {each["built_in"]: access(each) for each in entry["built_ins"]} == {
        "Position": "uw", "PointSize": "", "ClipDistance": "", "CullDistance": "",
        "VertexIndex": "ur"}
    assert pick(entry, "stage", "workgroup_size") == ("vertex", [0, 0, 0])


def test_the_array_of_vertices_takes_no_locations(of_glsl):
    entry = of_glsl("""
        layout(vertices = 3) out;
        layout(location = 0) in vec3 normal[];
        layout(location = 0) out vec2 uv[][2];
        layout(location = 2) patch out float weights[4];
        void main() { gl_TessLevelOuter[0] = gl_in[0].gl_Position.x; }""", stage="tesc").entry
    assert [(*pick(each, "name", "location_count"), each["flags"])
            for each in entry["inputs"] + entry["outputs"]] == [
        ("normal", 1, ["arrayed"]), ("uv", 2, ["arrayed"]), ("weights", 4, ["patch"])]
    assert {each["built_in"]: each["flags"] for each in entry["built_ins"] if each["used"]} == {
        "TessLevelOuter": ["patch"], "Position": ["arrayed"]}
    assert {"mode": "OutputVertices", "operands": [3]} in entry["execution_modes"]


def test_an_array_of_blocks_has_the_qualifiers_of_its_members(of_glsl):
    control = of_glsl("""
        layout(vertices = 3) out;
        layout(location = 2) patch out Q { vec4 a; float b[2]; } q[2];
        layout(location = 8) out R { flat vec4 a; flat centroid float b; } r[][2];
        void main() { q[1].a = r[gl_InvocationID][1].a = vec4(1); }""", stage="tesc").entry
    assert [pick(each, "name", "location", "location_count", "flags")
            for each in control["outputs"]] == [
        ("q", 2, 6, ["patch"]), ("r", 8, 4, ["flat", "arrayed"])]


@pytest.mark.parametrize("flags, count", [([], 4), (["--spec", "0=6"], 6)])
def test_a_length_from_a_replicated_composite(of_glsl, flags, count):
    found = of_glsl("""
        #pragma use_replicated_composites
        layout(constant_id = 0) const uint TILE = 4;
        const uvec2 SIZE = uvec2(TILE);
        layout(binding = 0) uniform sampler2D maps[SIZE.x];
        layout(binding = 1) buffer B { vec4 o; };
        void main() { o = textureLod(maps[1], vec2(0), 0); }""",
                    *flags, target_env="vulkan1.3", current=True)
    assert found.bindings()["maps"]["count"] == count


def test_long_vectors_and_layouts_that_constants_give(reflect, tmp_path):
    found = reflect(assemble(assembly(
        interface="%wide",
        head="""
            OpName %fixed "fixed"
            OpName %heap "heap"
            OpDecorate %wide Location 0
            OpDecorateId %pairs ArrayStrideIdEXT %nine
            OpDecorateId %samplers ArrayStrideIdEXT %sampler_bytes
            OpMemberDecorateIdEXT %block 0 OffsetIdEXT %two
            OpMemberDecorate %heap_block 0 Offset 4""",
        declarations="""
            %nine = OpConstant %uint 9
            %long = OpTypeVectorIdEXT %uint %nine
            %sampler = OpTypeSampler
            %sampler_bytes = OpConstantSizeOfEXT %uint %sampler
            %pairs = OpTypeArray %uint %two
            %samplers = OpTypeArray %sampler %two
            %block = OpTypeStruct %pairs
            %heap_block = OpTypeStruct %samplers
            %to_long = OpTypePointer Input %long
            %to_block = OpTypePointer StorageBuffer %block
            %to_heap = OpTypePointer StorageBuffer %heap_block
            %wide = OpVariable %to_long Input
            %fixed = OpVariable %to_block StorageBuffer
            %heap = OpVariable %to_heap StorageBuffer"""), tmp_path / "a.spv", current=True))
    assert pick(found.entry["inputs"][0], "type_name", "location_count") == ("uint32x9", 3)
    assert {name: each["size"] for name, each in found.bindings().items()} == {
        "fixed": 2 + 2 * 9, "heap": 0}


def test_mesh_and_ray_stages(of_glsl):
    mesh = of_glsl("""
        layout(local_size_x = 32) in;
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 1) perprimitiveEXT out vec4 tint[];
        taskPayloadSharedEXT int payload;
        void main() { tint[0] = vec4(payload); }""",
                   stage="mesh", extensions="EXT_mesh_shader", target_env="vulkan1.2").entry
    assert pick(mesh, "stage", "workgroup_size") == ("mesh", [32, 1, 1])
    assert [pick(each, "location_count", "flags") for each in mesh["outputs"]] == [
        (1, ["per_primitive", "arrayed"])]
    assert [(each["name"], access(each)) for each in mesh["other_variables"]] == [("payload", "ur")]

    hit = of_glsl("""
        layout(location = 2) rayPayloadInEXT vec3 colour;
        layout(shaderRecordEXT) buffer Record { vec3 base; } record;
        void main() { colour = record.base; }""",
                  stage="rchit", extensions="EXT_ray_tracing", target_env="vulkan1.2").entry
    assert pick(hit, "stage", "descriptor_sets") == ("closest-hit", [])
    assert [(each["name"], access(each)) for each in hit["other_variables"]] == [
        ("colour", "uw"), ("record", "ur")]


def test_dual_source_outputs(of_glsl):
    entry = of_glsl("""
        layout(location = 0, index = 0) out vec4 colour;
        layout(location = 0, index = 1) out vec4 factor;
        void main() {}""", stage="frag").entry
    assert [pick(each, "name", "index") for each in entry["outputs"]] == [
        ("colour", 0), ("factor", 1)]


def test_hlsl_annotations(of_assembly):
    found = of_assembly(
        capabilities='OpExtension "SPV_GOOGLE_hlsl_functionality1"\n'
                     'OpExtension "SPV_GOOGLE_user_type"', interface="%id",
        head="""
            OpName %items "items"
            OpDecorate %items Binding 3
            OpDecorate %counter DescriptorSet 1
            OpDecorate %counter Binding 4
            OpDecorateId %items CounterBuffer %counter
            OpDecorateString %items UserTypeGOOGLE "appendstructuredbuffer"
            OpDecorate %id BuiltIn GlobalInvocationId
            OpDecorateString %id UserSemantic "SV_DispatchThreadID" """,
        declarations="""
            %block = OpTypeStruct %uint
            %to_block = OpTypePointer StorageBuffer %block
            %to_id = OpTypePointer Input %uvec3
            %items = OpVariable %to_block StorageBuffer
            %counter = OpVariable %to_block StorageBuffer
            %id = OpVariable %to_id Input""")
    assert pick(found.bindings()["items"], "counter_set", "counter_binding", "user_type") == (
        1, 4, "appendstructuredbuffer")
    assert [each["semantic"] for each in found.entry["built_ins"]] == ["SV_DispatchThreadID"]


def many_entry_points(count, variable_count, uses):
    """Entry point n is "en", and stores to the buffers that uses(n) numbers."""
    numbers = range(variable_count)
    return assembly(
        head="".join(f'OpEntryPoint GLCompute %e{n} "e{n}"\n' for n in range(count))
        + "".join(f"OpExecutionMode %e{n} LocalSize {n + 1} 1 1\n" for n in range(count))
        + "OpExecutionMode %main LocalSize 1 1 1\n"
        + "".join(f'OpName %v{n} "v{n}"\n' for n in numbers)
        + "".join(f"OpDecorate %v{n} DescriptorSet 0\nOpDecorate %v{n} Binding {n}\n"
                  for n in numbers) + "OpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0",
        declarations="%block = OpTypeStruct %uint\n%empty = OpConstantNull %block\n"
        "%to_block = OpTypePointer StorageBuffer %block\n"
        + "".join(f"%v{n} = OpVariable %to_block StorageBuffer\n" for n in numbers),
        functions="".join(f"%e{n} = OpFunction %void None %procedure\n%l{n} = OpLabel\n"
                          + "".join(f"OpStore %v{used} %empty\n" for used in uses(n))
                          + "OpReturn\nOpFunctionEnd\n" for n in range(count)))


def test_each_entry_point_has_its_own_bindings(reflect, tmp_path):
    count = 2000
    module = assemble(many_entry_points(count, count + 1, lambda n: [n]), tmp_path / "a.spv")
    found = reflect(module)
    for n, entry in enumerate(found["entry_points"][1:]):
        assert pick(entry, "name", "workgroup_size") == (f"e{n}", [n + 1, 1, 1])
        assert {name: each["used"] for name, each in found.bindings(entry).items()} == {
            f"v{n}": True, f"v{count}": False}
    assert len(found["entry_points"]) == count + 1


def test_output_that_would_grow_with_the_square_is_refused(shared_daemon, reflect, tmp_path):
    module = assemble(many_entry_points(600, 600, lambda n: []), tmp_path / "a.spv")
    done = shared_daemon.ctl("compile", "--emit", "reflect", module, status=1)
    assert "more than 262144 records; ask for one entry point" in done.stderr
    assert reflect(module, "--entry", "e7").entry["workgroup_size"] == [8, 1, 1]


def test_a_long_name_cannot_multiply_without_bound(shared_daemon, tmp_path):
    source = many_entry_points(400, 1, lambda n: []).replace('"v0"', f'"{"n" * 200000}"')
    done = shared_daemon.ctl("compile", "--emit", "reflect", assemble(source, tmp_path / "a.spv"),
                             status=1)
    assert "more than 64 MiB" in done.stderr


@pytest.mark.parametrize("line, depth, size", [
    ("%t{n} = OpTypeArray %t{inner} %one", 30000, 4),
    ("%t{n} = OpTypeStruct %t{inner} %t{inner}", 40, 4 << 40),
    ("%t{n} = OpTypeStruct %t{inner} %t{inner}", 200, 2 ** 63 - 1),
], ids=["deep", "shared", "past 64 bits"])
def test_types_of_any_depth_are_listed_once(of_assembly, line, depth, size):
    found = of_assembly(declarations="\n".join([
        "%t0 = OpTypeFloat 32", *(line.format(n=n + 1, inner=n) for n in range(depth)),
        f"%block = OpTypeStruct %t{depth}", "%to_block = OpTypePointer Uniform %block",
        "%variable = OpVariable %to_block Uniform"]))
    (binding,) = found.bindings().values()
    assert (binding["size"], len(found["types"])) == (size, depth + 2)


def circle_of_calls(depth, head=""):
    """Only the last function of the circle stores to the buffer."""
    return assembly(
        head=f'{head}OpName %variable "v"\nOpDecorate %variable Binding 0',
        declarations="%to_uint = OpTypePointer StorageBuffer %uint\n"
                     "%variable = OpVariable %to_uint StorageBuffer",
        functions="".join(f"%f{n} = OpFunction %void None %procedure\n%l{n} = OpLabel\n"
                          f"%c{n} = OpFunctionCall %void %f{(n + 1) % depth}\n"
                          + "OpStore %variable %one\n" * (n == depth - 1)
                          + "OpReturn\nOpFunctionEnd\n" for n in range(depth)),
        body="%call = OpFunctionCall %void %f0")


def test_long_and_circular_call_chains(reflect, tmp_path):
    found = reflect(assemble(circle_of_calls(20000), tmp_path / "a.spv"))
    assert access(found.bindings()["v"]) == "uw"


@pytest.mark.plain_build
def test_work_that_would_grow_with_the_square_is_refused(shared_daemon, tmp_path):
    head = "".join(f'OpEntryPoint GLCompute %main "e{n}"\n' for n in range(9000))
    module = assemble(circle_of_calls(9000, head), tmp_path / "a.spv")
    done = shared_daemon.ctl("compile", "--emit", "reflect", module, status=1)
    assert "more than 67108864 calls and variables" in done.stderr


def test_ill_typed_declarations(start_daemon, tmp_path):
    source = assembly(
        head='OpName %odd "odd"\nOpName %plain "plain"\nOpMemberName %block 9 "absent"\n'
             "OpDecorate %one BuiltIn WorkgroupSize",
        declarations="""
            %plain = OpVariable %uint Uniform
            %unknown = OpUndef %uint
            %block = OpTypeStruct %plain %one
            %array = OpTypeArray %block %unknown
            %to_array = OpTypePointer Uniform %array
            %odd = OpVariable %to_array Uniform""",
        body="%call = OpFunctionCall %void %plain %odd")
    unchecked = start_daemon(env={"SHADERD_VALIDATE": ""})
    found = Reflection(json.loads(
        unchecked.compile(assemble(source, tmp_path / "a.spv"), "--emit", "reflect")))
    bindings = found.bindings()
    assert pick(bindings["odd"], "binding", "count", "count_from") == (
        None, 0, {"source": "unknown"})
    assert [each["type_name"] for each in found.type(bindings["odd"])["members"]] == ["other"] * 2
    assert bindings["plain"]["type_name"] == "other"
    assert found.entry["workgroup_size_from"] == [{"source": "unknown"}] * 3


@pytest.mark.parametrize("name, expected", [
    ('q"\\\n\x1b[2J\u009b é😀'.encode(), 'q"\\\n\x1b[2J\u009b é😀'),
    (b"caf\xe9 \xed\xa0\x80", "caf\ufffd \ufffd\ufffd\ufffd"),
])
def test_any_name_gives_printable_json(shared_daemon, tmp_path, name, expected):
    module = assemble(assembly(head="OpExecutionMode %main LocalSize 1 1 1"), tmp_path / "a.spv")
    header, instructions = decode(module.read_bytes())
    placeholder = "n" * len(name)
    next(each for each in instructions if each.name == "EntryPoint").operands[2:] = string_words(
        placeholder)
    module.write_bytes(encode(header, instructions).replace(placeholder.encode(), name))
    text = shared_daemon.compile(module, "--emit", "reflect").decode("ascii")
    assert text.replace("\n", "").isprintable()
    assert Reflection(json.loads(text)).entry["name"] == expected


READER = r"""
#include <assert.h>

int main(void)
{
    static _Alignas(8) char data[1 << 16];
    size_t size_bytes = fread(data, 1, sizeof data, stdin);
    assert(!shaderd_reflection_view(data, size_bytes - 1) && !shaderd_reflection_view(NULL, 0));
    int status = print_bindings(data, size_bytes);
    ((shaderd_reflection *)data)->version++;
    assert(!shaderd_reflection_view(data, size_bytes));
    return status;
}"""


def test_the_manuals_examples_run(tmp_path):
    run_examples(tmp_path, "reflection.md", "spirv-output.md")
    found = Reflection(json.loads((tmp_path / "build/collatz.json").read_text()))
    assert found.entry["descriptor_sets"][0]["bindings"] == [
        json.loads(*examples("json", "reflection.md"))]

    # The structs need the header alone, not the library.
    run(find_tool("cc"), "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", "-xc", "-",
        "-o", tmp_path / "reader", input="".join([*examples("c", "reflection.md"), READER]))
    assert not compile_batch([tmp_path / "build/same.spv"], tmp_path, emit="reflect-structs")
    assert run(tmp_path / "reader", input=(tmp_path / "same.reflect").read_bytes(),
               text=False).stdout == b"main: Numbers at 0.0, written\n"

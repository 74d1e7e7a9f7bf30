"""`shaderctl link`, --rebind and the pipeline's layout. Expected values follow from the sources."""
import json
import re
import struct
from dataclasses import dataclass

import pytest

from tests.proof import spirv
from tests.proof.batch import complaints
from tests.proof.linking.bundles import Stage, bundle, interface_faults, outputs_of
from tests.support import ROOT, assemble, disassemble, find_tool, glslang, run, wait_until
from tests.support.glsl import needs_shaderc, write_tree
from tests.support.manual import examples, run_examples
from tests.support.redis import Redis

pytestmark = needs_shaderc

UNIFORMS = "layout(binding = 0) uniform U { mat4 m, n; vec4 a, b; int i; };\n"
COLOR = "layout(location = 0) out vec4 color;\n"
TRIANGLES = "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;\n"


def source(text):
    """`L2 in ...` is short for a location, and `L2.1` for a component too."""
    text = re.sub(r"\bL(\d+)\.(\d)\b", r"layout(location = \1, component = \2)", text)
    return "#version 460\n" + re.sub(r"\bL(\d+)\b", r"layout(location = \1)", text)


@dataclass
class Linked:
    folder: object
    reflection: dict

    def variables(self, stage, side):
        entry = next(each for each in self.reflection["entry_points"] if each["stage"] == stage)
        return [" ".join([each["name"], each["type_name"],
                          str(each["location"]) + f".{each['component']}" * bool(each["component"]),
                          *(flag for flag in each["flags"] if flag != "arrayed")])
                for each in entry[side]]

    def text(self, extension):
        return disassemble(self.folder / f"a.{extension}.spv")

    def bindings(self, *keys):
        return [(each["set"], *(binding[key] for key in keys))
                for each in self.reflection["pipeline"]["descriptor_sets"]
                for binding in each["bindings"]]


@pytest.fixture
def run_link(shared_daemon, tmp_path):
    def run_on_sources(*flags, status=0, **stages):
        names = {f"a.{extension}": source(text) for extension, text in stages.items()}
        return shared_daemon.ctl("link", "--target-env", "vulkan1.2", "--emit", "spirv", "--emit",
                                 "reflect", *flags, "--out-dir", "out", *names,
                                 cwd=write_tree(tmp_path, names), status=status)
    return run_on_sources


@pytest.fixture
def link(run_link, tmp_path):
    def link_sources(*flags, **stages):
        run_link(*flags, **stages)
        assert complaints(tmp_path / "out") == {}
        return Linked(tmp_path / "out", json.loads((tmp_path / "out/pipeline.json").read_text()))
    return link_sources


SWITCHED = {
    "vert": UNIFORMS + """
        layout(binding = 1) uniform Sky { mat4 sky; };
        L0 in vec4 position; L3 in vec3 normal;
        L1 out vec3 reflected; L5 out vec2 uv;
        void main() {
            gl_Position = position;
            reflected = (sky * (m * vec4(normal, 0))).xyz * sin(a.x);
            uv = position.xy;
        }""",
    "frag": """
        layout(constant_id = 7) const bool SHINY = true;
        L1 in vec3 reflected; L5 in vec2 uv; L2 out vec4 color;
        void main() { color = uv.xyxy; if (SHINY) color.rgb += reflected; }""",
}


@pytest.mark.parametrize("flags", [["--spec", "SHINY=false"], ["--spec", "7=false", "-g"]])
def test_an_unread_output_goes_with_the_work_that_fed_it(link, flags):
    linked = link(*flags, **SWITCHED)
    assert (linked.variables("vertex", "outputs") == linked.variables("fragment", "inputs")
            == ["uv float32x2 0"])
    assert not re.search("OpMatrixTimesVector| Sin ", linked.text("vert"))
    assert linked.variables("vertex", "inputs") == ["position float32x4 0", "normal float32x3 3"]
    assert linked.variables("fragment", "outputs") == ["color float32x4 2"]
    assert linked.bindings() == []


def test_an_open_constant_keeps_what_it_may_need(link):
    linked = link(**SWITCHED)
    assert linked.variables("vertex", "outputs") == ["reflected float32x3 0", "uv float32x2 1"]


def test_components_go_one_by_one(link):
    linked = link(
        vert=UNIFORMS + """
            L2 out vec4 v; L3 out mat3 basis; L7 flat out dvec4 wide;
            void main() {
                v = vec4(a.x, sin(a.y), a.z, cos(a.w)) * b;
                basis = mat3(a.wzy, exp(b.xyz), b.wzy);
                wide = dvec4(m[0]);
            }""",
        frag=COLOR + """
            L2 in vec4 v; L3 in mat3 basis; L7 flat in dvec4 wide;
            void main() { color = vec4((v * 2).xz, basis[2].y, wide.w); }""")
    assert linked.variables("vertex", "outputs") == [
        "v float32x2 0", "basis float32 1", "wide float64 2 flat"]
    assert not re.search(" (Sin|Cos|Exp) ", linked.text("vert"))
    assert not [*interface_faults(linked.reflection)]


def test_demand_travels_back_through_every_stage(link):
    linked = link(
        vert=UNIFORMS + "L0 out vec4 x; L1 out vec4 y; void main() { x = sin(a); y = b; }",
        tesc="""layout(vertices = 3) out;
            L0 in vec4 x[]; L1 in vec4 y[]; L0 out vec4 p[]; L1 out vec4 q[]; L4 patch out vec2 r;
            void main() {
                p[gl_InvocationID] = x[gl_InvocationID]; q[gl_InvocationID] = y[gl_InvocationID];
                r = vec2(x[0].x, y[0].w);
            }""",
        tese="""layout(triangles) in;
            L0 in vec4 p[]; L1 in vec4 q[]; L4 patch in vec2 r; L0 out vec4 s; L1 out vec4 t;
            void main() { s = p[1] * r.x; t = q[2] * r.y; }""",
        geom=TRIANGLES + """L0 in vec4 s[]; L1 in vec4 t[]; L0 out vec4 u; L1 out vec4 w;
            void main() { for (int i = 0; i < 3; i++) { u = s[i]; w = t[i]; EmitVertex(); } }""",
        frag=COLOR + "L0 in vec4 u; L1 in vec4 w; void main() { color = w.yyyy; }")
    assert [linked.variables(stage, "outputs")
            for stage in ("vertex", "tess-control", "tess-evaluation", "geometry")] == [
        ["y float32x2 0"], ["q float32 0", "r float32 1 patch"], ["t float32 0"], ["w float32 0"]]
    assert " Sin " not in linked.text("vert")


def test_constants_move_on_and_duplicates_merge(link):
    linked = link(
        vert=UNIFORMS + """
            L0 out vec4 tint; L1 out vec2 uv; L2 out vec2 same; L3 flat out vec2 flat_one;
            L4 flat out int mode; L5 out float either;
            void main() {
                tint = vec4(a.xyz, 0.625); uv = b.xy; same = b.yx; flat_one = b.xy; mode = 2;
                if (i > 0) either = 1; else either = 2;
            }""",
        frag=COLOR + """
            L0 in vec4 tint; L1 in vec2 uv; L2 in vec2 same; L3 flat in vec2 flat_one;
            L4 flat in int mode; L5 in float either;
            void main() {
                color = tint * vec4(uv, same) + flat_one.xyxy * either;
                if (mode == 3) color = tan(color);
            }""")
    assert linked.variables("fragment", "inputs") == [
        "tint float32x3 0", "uv float32x2 1", "flat_one float32x2 2 flat", "either float32 3"]
    assert "0.625" in linked.text("frag") and " Tan " not in linked.text("frag")


def test_what_can_be_observed_stays(link):
    linked = link(
        vert=UNIFORMS + """
            layout(binding = 1) buffer Log { uint count; };
            layout(location = 3, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;
            L5 out float counted;
            void main() {
                captured = sin(a); counted = atomicAdd(count, 1);
                gl_PointSize = cos(a.x); gl_ClipDistance[0] = exp(a.y);
            }""",
        frag=COLOR + "void main() { color = vec4(1); }")
    assert linked.variables("vertex", "outputs") == ["captured float32x4 0"]
    for kept in " Sin ", " Cos ", " Exp ", "OpAtomicIAdd", "XfbBuffer 0":
        assert kept in linked.text("vert")


def test_only_a_control_stage_keeps_outputs_that_it_reads_back(link):
    linked = link(
        vert=UNIFORMS + """L0 out vec4 sum;
            void main() { sum = a; for (int k = 0; k < i; k++) sum *= b; gl_Position = sum; }""",
        tesc="""layout(vertices = 3) out; L2 out float shared_[]; L3 out float idle[];
            void main() {
                shared_[gl_InvocationID] = idle[gl_InvocationID] = gl_InvocationID;
                barrier();
                gl_TessLevelOuter[gl_InvocationID] = shared_[(gl_InvocationID + 1) % 3];
            }""",
        tese="layout(triangles) in; void main() { gl_Position = vec4(gl_TessCoord, 1); }")
    assert linked.variables("vertex", "outputs") == []
    assert "OpFMul" in linked.text("vert")
    assert linked.variables("tess-control", "outputs") == ["shared_ float32 0"]
    assert "OpControlBarrier" in linked.text("tesc")


@pytest.mark.parametrize("qualifier, inputs", [("", []), ("invariant gl_Position;", ["scale"])])
def test_no_constant_moves_into_an_invariant_position(link, qualifier, inputs):
    linked = link(
        vert="L0 out float scale; void main() { scale = 3; }",
        geom=TRIANGLES + qualifier + """L0 in float scale[];
            void main() { gl_Position = gl_in[0].gl_Position * scale[0]; EmitVertex(); }""")
    assert [each.split()[0] for each in linked.variables("geometry", "inputs")] == inputs


def test_an_idle_sample_input_still_asks_for_each_sample(link):
    linked = link(vert="L3 out vec4 v; void main() { v = vec4(1); }",
                  frag=COLOR + "L3 sample in vec4 v; void main() { color = vec4(1); }")
    assert linked.variables("fragment", "inputs") == ["v float32 0 sample"]


def test_per_primitive_and_per_vertex_inputs_keep_their_kind(link):
    extensions = "".join(f"#extension GL_EXT_{name} : require\n"
                         for name in ("mesh_shader", "fragment_shader_barycentric"))
    linked = link(
        task=extensions + "layout(local_size_x = 1) in; void main() { EmitMeshTasksEXT(1, 1, 1); }",
        mesh=extensions + UNIFORMS + """layout(local_size_x = 1) in;
            layout(triangles, max_vertices = 3, max_primitives = 3) out;
            L1 out vec4 smooth_[]; L2 perprimitiveEXT out vec4 face[]; L4 out vec4 corner[];
            void main() { smooth_[i] = face[i] = corner[i] = a; }""",
        frag=extensions + COLOR + """
            L1 in vec4 smooth_; L2 perprimitiveEXT in vec4 face; L4 pervertexEXT in vec4 corner[];
            void main() { color = vec4(smooth_.y, face.y, corner[2].y, 1); }""")
    assert linked.variables("fragment", "inputs") == [
        "smooth_ float32 0", "face float32 1 per_primitive", "corner float32 2 per_vertex"]
    assert linked.variables("mesh", "outputs")[1] == "face float32 1 per_primitive"


@pytest.mark.parametrize("has_arithmetic, kind", [(False, "float16x4"), (True, "float16")])
def test_a_type_that_is_only_for_storage_stays_whole(shared_daemon, tmp_path, has_arithmetic, kind):
    head = "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
    write_tree(tmp_path, {
        "a.vert": source(head + UNIFORMS + """L1 out f16vec4 idle; L2 out f16vec4 small;
            void main() { idle = f16vec4(b); small = f16vec4(a); }"""),
        "a.frag": source(head + COLOR + """L2 in f16vec4 small;
            void main() { color = vec4(vec4(small).x); }""")})
    arithmetic = spirv.Instruction("Capability", 0, 0, [spirv.enum("Capability.Float16")])
    modules = [tmp_path / "a.vert", tmp_path / "a.frag"]
    for path in modules:
        header, code = spirv.decode(shared_daemon.compile(path, "--emit", "spirv"))
        path.write_bytes(spirv.encode(header, [arithmetic] * has_arithmetic + [
            each for each in code if each != arithmetic]))
    shared_daemon.ctl("link", "--out-dir", tmp_path / "out", *modules)
    assert complaints(tmp_path / "out") == {}
    reflection = json.loads(shared_daemon.ctl("link", "--emit", "reflect", *modules).stdout)
    assert Linked(tmp_path, reflection).variables("vertex", "outputs") == [f"small {kind} 0"]


def test_a_length_that_is_still_open_leaves_the_locations_alone(link):
    head = "layout(constant_id = 0) const int N = 2;\n"
    stages = {"vert": head + UNIFORMS + """L0 out vec4 idle; L3 out vec4 v[N];
                  void main() { v[i] = idle = a; }""",
              "frag": head + COLOR + "L3 in vec4 v[N]; void main() { color = v[N - 1]; }"}
    assert len(link(**stages).variables("vertex", "outputs")) == 2
    assert link("--spec", "N=3", **stages).variables("vertex", "outputs") == ["v array 0"]


@pytest.mark.parametrize("output, input_, names", [
    ("L2 out vec3 normal", "L2 in vec4 tangent", '"tangent" (float32x4).*"normal" (float32x3)'),
    ("L2 out ivec4 normal", "L2 in vec4 tangent", '"tangent" (float32x4).*"normal" (int32x4)'),
    ("L2 out dvec2 normal", "L2 in vec4 tangent", '"tangent" (float32x4).*"normal" (float64x2)'),
    ("L1 out B { vec4 a; ivec4 normal; } data", "L2 in vec4 tangent", '"data.normal" (int32x4)'),
    ("L1 out vec4 normal", "L2 in vec4 tangent", '"tangent" (float32x4).*writes nothing there')])
def test_stages_that_do_not_fit_are_refused(run_link, tmp_path, output, input_, names):
    done = run_link(vert=f"{output}; void main() {{}}",
                    frag=f"{COLOR}{input_}; void main() {{ color = tangent; }}", status=1)
    assert re.search("location 2: .*" + re.sub("[()]", r"\\\g<0>", names), done.stderr)
    assert not (tmp_path / "out").exists()


def test_a_longer_output_or_another_grouping_fits(link):
    linked = link(
        vert=UNIFORMS + """L1 out vec4 long_; L2 out B { vec2 x; } block; L3 out vec4 both;
            void main() { long_ = a; block.x = b.xy; both = m[0]; }""",
        frag=COLOR + """L1 in vec3 short_; L2 in vec2 loose; L3.0 in float low; L3.1 in vec3 high;
            L9 in vec4 never_read;
            void main() { color = vec4(short_, low) + vec4(loose, high.xz); }""")
    assert linked.variables("fragment", "inputs") == [
        "short_ float32x3 0", "loose float32x2 1", "low float32 2", "high float32x2 2.1"]
    assert not [*interface_faults(linked.reflection)]


EMPTY = "void main() {}"


@pytest.mark.parametrize("stages, flags, message", [
    ({"vert": EMPTY, "tese": "layout(triangles) in;" + EMPTY}, [], "from a vertex stage to a tess"),
    ({"vert": EMPTY, "comp": EMPTY}, [], "from a vertex stage to a compute stage"),
    ({"vert": EMPTY, "vert.glsl": EMPTY}, [], "two vertex stages"),
    ({"vert": EMPTY, "frag": EMPTY}, ["--spec", "X=1"], 'no stage has .* named "X"'),
    ({"vert": EMPTY, "frag": EMPTY}, ["--entry", "main", "--entry", "other"],
     'a.frag: there is no entry point "other"'),
    ({"vert": "\nx", "frag": "\n\ny"}, [], r"(?s)a.vert:3: error.*a.frag:4: error")])
def test_what_is_no_pipeline_is_refused(run_link, stages, flags, message):
    assert re.search(message, run_link(*flags, status=1, **stages).stderr)


RESOURCES = {
    "vert": """
        layout(set = 0, binding = 4) uniform Camera { mat4 view; };
        layout(set = 0, binding = 2) uniform Idle { vec4 idle; };
        layout(set = 2, binding = 7) uniform sampler2D maps[2];
        layout(push_constant) uniform P { vec4 offset; };
        L0 in mat2x3 basis; L3.0 in vec2 uv; L3.2 in float w; L4 in dvec3 wide;
        void main() { gl_Position = view * textureLod(maps[1], uv, 0) + offset; }""",
    "frag": """
        layout(set = 0, binding = 4) uniform Camera { mat4 view; };
        layout(set = 0, binding = 9) buffer Log { uint count; };
        layout(set = 2, binding = 7) uniform sampler2D maps[5];
        layout(set = 2, binding = 8) uniform texture2D image;
        layout(set = 2, binding = 8) uniform samplerShadow compare;
        layout(push_constant) uniform P { layout(offset = 16) vec3 tint; };
        L0 out vec4 color; L2 out uvec2 ids[2];
        void main() {
            color = view[count++] * texture(maps[4], tint.xy);
            color.a = texture(sampler2DShadow(image, compare), tint);
        }""",
}


def test_one_layout(link):
    linked = link(**RESOURCES)
    layout = linked.reflection["pipeline"]
    assert linked.bindings("binding", "descriptor_type", "count", "stage_flags", "written") == [
        (0, 4, "UNIFORM_BUFFER", 1, 0x11, False), (0, 9, "STORAGE_BUFFER", 1, 0x10, True),
        (2, 7, "COMBINED_IMAGE_SAMPLER", 5, 0x11, False),
        (2, 8, "COMBINED_IMAGE_SAMPLER", 1, 0x10, False)]
    assert [(each["offset"], each["size"], each["stages"])
            for each in layout["push_constant_ranges"]] == [
        (0, 16, ["vertex"]), (16, 12, ["fragment"])]
    assert [(each["location"], each["format"], each["size"])
            for each in layout["vertex_attributes"] + layout["color_outputs"]] == [
        (0, "R32G32B32_SFLOAT", 12), (1, "R32G32B32_SFLOAT", 12), (3, "R32G32B32_SFLOAT", 12),
        (4, "R64G64B64_SFLOAT", 24), (0, "R32G32B32A32_SFLOAT", 16), (2, "R32G32_UINT", 8),
        (3, "R32G32_UINT", 8)]
    assert [pair["comparison"] for pair in linked.reflection["entry_points"][1]["sampler_pairs"]
            ] == [True]


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.2"])
def test_kept_bindings_give_every_variant_one_layout(link, target):
    stages = {**SWITCHED, "frag": "layout(push_constant) uniform P { float gain; };"
              + SWITCHED["frag"].replace("+= reflected", "+= reflected * gain")}
    for shiny in "true", "false":
        linked = link("--target-env", target, "--keep-bindings", "--spec", f"7={shiny}", **stages)
        assert linked.bindings("binding", "stage_flags") == [(0, 0, 1), (0, 1, 1)]
        assert len(linked.reflection["pipeline"]["push_constant_ranges"]) == 1


def test_a_kept_binding_yields_to_a_used_one(link):
    linked = link("--target-env", "vulkan1.0", "--keep-bindings",
                  vert=UNIFORMS + "void main() {}", frag=COLOR + """
        layout(binding = 0) uniform sampler2D map;
        void main() { color = texture(map, vec2(0)); }""")
    assert linked.bindings("descriptor_type", "stage_flags") == [(0, "COMBINED_IMAGE_SAMPLER", 16)]


def slots(text):
    found = {}
    for name, kind, number in re.findall(r"OpDecorate %(\w+) (DescriptorSet|Binding) (\d+)", text):
        found.setdefault(name, {})[kind] = int(number)
    return sorted((each["DescriptorSet"], each["Binding"]) for each in found.values())


def test_bindings_move_alike_in_every_stage(link):
    linked = link("--rebind", "0:9=2:0", "--compact-bindings", **RESOURCES)
    assert linked.bindings("binding", "original_set", "original_binding") == [
        (0, 0, 0, 4), (2, 0, 0, 9), (2, 1, 2, 7), (2, 2, 2, 8)]
    assert slots(linked.text("vert")) == [(0, 0), (2, 1)]
    assert slots(linked.text("frag")) == [(0, 0), (2, 0), (2, 1), (2, 2), (2, 2)]


def test_two_types_on_one_binding_are_refused(run_link):
    done = run_link("--rebind", "0:9=2:7", status=1, **RESOURCES)
    assert re.search(r'set 2 binding 7 .*"maps" .*"Log" \(STORAGE_BUFFER\) from 0:9', done.stderr)
    done = run_link(vert=UNIFORMS + "void main() { gl_Position = a; }", status=1, frag=COLOR + """
        layout(binding = 0) uniform sampler2D map;
        void main() { color = texture(map, vec2(0)); }""")
    assert re.search(r'binding 0 .*"U" .* vertex stage and "map" .* fragment', done.stderr)


@pytest.mark.parametrize("form", ["a.vert", "a.spv"])
def test_one_module_is_rebound(shared_daemon, tmp_path, form):
    write_tree(tmp_path, {"a.vert": source(RESOURCES["vert"])})
    (tmp_path / "a.spv").write_bytes(shared_daemon.compile(tmp_path / "a.vert", "--emit", "spirv"))

    def moved(*flags):
        (tmp_path / "out.spv").write_bytes(
            shared_daemon.compile(tmp_path / form, "--emit", "spirv", *flags))
        return slots(disassemble(tmp_path / "out.spv"))

    swap = ["--rebind", "0:4=9:9", "--rebind", "0:4=2:7", "--rebind", "2:7=0:4", "--rebind",
            "5:5=0:2"]
    assert moved("--rebind", "2:7=1:0") == [(0, 2), (0, 4), (1, 0)]
    assert moved("--compact-bindings") == [(0, 0), (2, 0)]
    assert moved("--compact-bindings", "--keep-bindings") == [(0, 0), (0, 1), (2, 0)]
    entry, = json.loads(shared_daemon.compile(tmp_path / form, "--emit", "reflect", *swap)
                        )["entry_points"]
    assert [(each["set"], binding["binding"], binding["original_set"], binding["original_binding"])
            for each in entry["descriptor_sets"] for binding in each["bindings"]] == [
        (0, 2, 0, 2), (0, 4, 2, 7), (2, 7, 0, 4)]
    done = shared_daemon.ctl("compile", "--rebind", "2:7=0:4", tmp_path / form, "-o", "-", status=1)
    assert "different types" in done.stderr


@pytest.mark.parametrize("text", ["0:1", "0:1=2", "0:1=2:3x", "-1:0=0:0", "0:0=0:4294967296"])
def test_a_malformed_rebind_is_bad_usage(shared_daemon, text):
    assert text in shared_daemon.ctl("compile", f"--rebind={text}", "a.spv", status=2).stderr


def test_a_pipeline_is_one_cache_entry_and_follows_its_includes(daemon, tmp_path):
    write_tree(tmp_path, {
        "one/a.vert": source('#include "k.h"\nL0 out float v; void main() { v = K; }'),
        "one/k.h": "#define K 0.5\n",
        "two/a.frag": source(COLOR + "L0 in float v; void main() { color = vec4(v); }")})

    def counts(*flags):
        return daemon.ctl("link", *flags, "--depfile", "out.d", "--out-dir", "out", "two/a.frag",
                          "one/a.vert", cwd=tmp_path).stderr

    assert [counts(), counts()] == ["1 compiled, 0 cached, 0 failed\n",
                                    "0 compiled, 1 cached, 0 failed\n"]
    assert daemon.stats()["entries"] == 1
    rule = (tmp_path / "out.d").read_text().replace("\\\n", "").splitlines()[0]
    assert sorted(rule.partition(":")[2].split()) == ["one/a.vert", "one/k.h", "two/a.frag"]
    (tmp_path / "one/k.h").write_text("#define K 0.75\n")
    assert counts() == "1 compiled, 0 cached, 0 failed\n"
    through_daemon = (tmp_path / "out/a.frag.spv").read_bytes()
    assert struct.pack("f", 0.75) in through_daemon
    counts("--no-daemon")
    assert (tmp_path / "out/a.frag.spv").read_bytes() == through_daemon


def test_each_stage_has_its_own_values(shared_daemon, tmp_path):
    head = "layout(constant_id = 0) const float K = 1;\n"
    write_tree(tmp_path, {
        "a.vert": source(head + "L0 out float v; void main() { v = K; }"),
        "a.frag": source(head + COLOR + "L0 in float v; void main() { color = vec4(v * K); }"),
        "variants": "low: 0=3\nhigh: K=7\n"})
    shared_daemon.ctl("link", "--variants", "variants", "--out-dir", "out", "a.vert:K=5", "a.frag",
                      cwd=tmp_path)
    for name, product in ("low", 15), ("high", 35):
        assert struct.pack("f", product) in (tmp_path / f"out/a.frag.{name}.spv").read_bytes()


BOTH_STAGES = """
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %vs "vs" %idle %started
    OpEntryPoint Fragment %fs "fs" %in %color
    OpExecutionMode %fs OriginUpperLeft
    OpDecorate %idle Location 0
    OpDecorate %started Location 1
    OpDecorate %in Location 1
    OpDecorate %color Location 0
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %float = OpTypeFloat 32
    %to_out = OpTypePointer Output %float
    %to_in = OpTypePointer Input %float
    %start = OpConstant %float 0.375
    %idle = OpVariable %to_out Output %start
    %started = OpVariable %to_out Output %start
    %in = OpVariable %to_in Input
    %color = OpVariable %to_out Output
    %vs = OpFunction %void None %procedure
    %1 = OpLabel
    OpReturn
    OpFunctionEnd
    %fs = OpFunction %void None %procedure
    %2 = OpLabel
    %3 = OpLoad %float %in
    OpStore %color %3
    OpReturn
    OpFunctionEnd"""


def test_one_module_gives_both_stages(shared_daemon, tmp_path):
    module = assemble(BOTH_STAGES, tmp_path / "both.spv")
    shared_daemon.ctl("link", "--entry", "fs", "--entry", "vs:vertex", "--out-dir",
                      tmp_path / "out", module)
    assert complaints(tmp_path / "out") == {}
    assert "Location" not in disassemble(tmp_path / "out/both.vertex.spv")
    assert "0.375" in disassemble(tmp_path / "out/both.fragment.spv")
    done = shared_daemon.ctl("link", "--emit", "reflect", module, module, status=1)
    assert "vs:vertex, fs:fragment" in done.stderr


def test_a_bundle_that_another_program_wrote(shared_daemon, tmp_path):
    code = assemble(BOTH_STAGES, tmp_path / "both.spv").read_bytes()
    data = bundle([Stage(code, "fs"), Stage(code, "vs")])
    write_tree(tmp_path, {"whole": data, "cut": data[:-8]})
    outputs = outputs_of(shared_daemon.compile(tmp_path / "whole", "--emit", "spirv"))
    models = [each.operands[0] for output in outputs for each in spirv.decode(output)[1]
              if each.name == "EntryPoint"]
    assert models == [spirv.enum("ExecutionModel.Fragment"), spirv.enum("ExecutionModel.Vertex")]
    assert "cut off" in shared_daemon.ctl("compile", tmp_path / "cut", status=1).stderr


def test_source_level_debug_information_stays_valid(shared_daemon, tmp_path):
    modules = [glslang(source(text), tmp_path / f"a.{stage}.spv", stage, "vulkan1.2", ["-gVS"],
                       current=True) for stage, text in SWITCHED.items()]
    shared_daemon.ctl("link", "--spec", "7=false", "--out-dir", tmp_path / "out", *modules)
    assert complaints(tmp_path / "out") == {}
    assert "OpMatrixTimesVector" not in disassemble(tmp_path / "out/a.vert.spv")


def link_triangle(daemon, out):
    """Each file that was written, and the summary."""
    folder = ROOT / "client/examples/triangle"
    done = daemon.ctl("link", "--rebind", "0:2=1:7", "--emit", "spirv", "--emit", "reflect",
                      "--out-dir", out, folder / "triangle.vert", folder / "triangle.frag")
    return {path.name: path.read_bytes() for path in out.iterdir()}, done.stderr


def test_a_pipeline_travels_in_a_pack(daemon, start_daemon, tmp_path):
    files, _ = link_triangle(daemon, tmp_path / "made")
    daemon.ctl("export", "--all", tmp_path / "pack")
    player = start_daemon()
    player.ctl("import", tmp_path / "pack")
    assert link_triangle(player, tmp_path / "played") == (files, "0 compiled, 2 cached, 0 failed\n")


def test_a_pipeline_comes_from_the_team_cache(sandbox, start_daemon, tmp_path):
    redis = Redis(sandbox).start()
    try:
        first, second = (start_daemon("--remote", redis.url, "--remote-always") for _ in range(2))
        files, _ = link_triangle(first, tmp_path / "made")
        wait_until(lambda: len(redis.keys()) == 2, "the uploads")
        assert link_triangle(second, tmp_path / "fetched")[0] == files
        assert (second.stats()["compiles"], second.stats()["remote_hits"]) == (0, 2)
    finally:
        redis.kill()


def test_the_manual(tmp_path):
    run_examples(tmp_path, "linking.md")
    assert " Sin " not in disassemble(tmp_path / "build/triangle/triangle.vert.spv")
    moved = Linked(None, json.loads((tmp_path / "build/moved/pipeline.json").read_text()))
    assert moved.bindings("binding", "original_set", "original_binding") == [(1, 0, 0, 2)]
    run(find_tool("cc"), "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}/include", "-xc", "-",
        input="".join(examples("c", "linking.md")))

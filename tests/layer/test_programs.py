"""Real programs on a real driver, through the layer."""
import ctypes
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.piglit import suite
from tests.proof import gpu
from tests.proof.cases import assemble_cases
from tests.support import ROOT, assemble, find_tool, program, run, vulkan_environment

pytestmark = pytest.mark.plain_build

VALIDATION = suite.VALIDATION


def strictly():
    return [program("shaderctl"), "run", "--strict", "--"]


@pytest.mark.parametrize("via", ["module", "inline", "object"])
def test_cases(via, daemon, tmp_path):
    cases = assemble_cases(tmp_path)
    outcomes = gpu.run_jobs([case.job(via=via) for case in cases], current=True,
                            env={**gpu.QUICK_AND_REPEATABLE, **daemon.env}, launcher=strictly())
    assert [case.name for case, outcome in zip(cases, outcomes)
            if outcome.failure or outcome.words != case.expected] == []
    assert daemon.stats()["compiles"] == len(cases)


def test_a_ray_tracing_pipeline_from_a_library(daemon, tmp_path):
    module = assemble(ROOT / "tests/layer/every_stage.spvasm", tmp_path / "all.spv", "vulkan1.2")
    done = daemon.run(*strictly(), program("tests/tools/trace_ray"), module, 42,
                      env=vulkan_environment(current=True))
    assert done.stdout == "42\n"
    assert done.stderr.endswith("1 compiled, 0 cached, 0 passed through\n")


@pytest.mark.parametrize("link", [False, True])
def test_piglit_sample(link, daemon, tmp_path):
    if not suite.installed():
        pytest.skip("piglit is not installed; `make piglit` installs it")
    with ThreadPoolExecutor(1) as pool:
        names = suite.draw(10, suite.has_varyings) if link else suite.draw(16)
        verdicts = suite.baseline(names, tmp_path, pool)
        passing = [name for name, verdict in verdicts.items() if verdict == "pass"]
        broken, served = suite.broken_by_layer(passing, daemon, tmp_path, pool, link)
    assert broken == [] and served["shaders"] >= len(passing) > 0
    assert (served["linked"] > 0, served["apart"]) == (link, 0)


def cover_with_bare_window(name):
    """A window with no background, so that what a closed window drew stays on the screen."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = x11.XDefaultRootWindow.restype = ctypes.c_void_p
    x11.XCreateSimpleWindow.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x11.XOpenDisplay(name.encode()))
    root, none = ctypes.c_void_p(x11.XDefaultRootWindow(display)), ctypes.c_void_p()
    window = ctypes.c_void_p(x11.XCreateSimpleWindow(display, root, 0, 0, 999, 999, 0, none, none))
    x11.XSetWindowBackgroundPixmap(display, window, none)
    x11.XMapWindow(display, window)
    x11.XSync(display, False)
    return lambda: x11.XCloseDisplay(display)


def last_frame_of_vkcube(folder, launcher=(), env=None):
    """Returns the pixels that vkcube leaves on a fresh screen, and all that it printed."""
    folder.mkdir()
    command = [find_tool("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-nocursor", "-noreset",
               "-screen", "0", "640x640x24", "-fbdir", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = ":" + server.stdout.readline().strip()
            close = cover_with_bare_window(display)
            done = run(*launcher, find_tool("vkcube"), "--c", 10, stderr=subprocess.STDOUT,
                       env={**vulkan_environment(), **(env or {}), "DISPLAY": display,
                            "VK_INSTANCE_LAYERS": VALIDATION, "VK_LOADER_DEBUG": "layer"})
            pixels = (folder / "Xvfb_screen0").read_bytes()[-640 * 640 * 4:]
            close()
            (folder / "frame.bgra").write_bytes(pixels)  # To look at after a failure.
            return pixels, done.stdout
        finally:
            server.terminate()


def shows_a_cube(pixels):
    return len(set(struct.iter_unpack("I", pixels))) > 1000


def test_vkcube(daemon, tmp_path):
    # The X server drops what a client sent just before it left, so on a busy machine the screen
    # keeps any of the last few frames. Both ways are run until they have kept the same one.
    plain_frames, layered_frames = set(), set()
    for turn in range(15):
        plain, plain_log = last_frame_of_vkcube(tmp_path / f"plain{turn}")
        layered, layered_log = last_frame_of_vkcube(tmp_path / f"layered{turn}", strictly(),
                                                    daemon.env)
        plain_frames.add(plain)
        layered_frames.add(layered)
        if any(map(shows_a_cube, plain_frames & layered_frames)):
            break
    else:
        pytest.fail(f"the layer changes the picture; see {tmp_path}")
    assert daemon.stats()["compiles"] == 2

    chain = layered_log.partition("vkCreateDevice layer callstack")[2]
    if VALIDATION not in chain:
        pytest.skip("the Khronos validation layer is not installed")
    assert chain.index("VK_LAYER_SHADERD_optimize") < chain.index(VALIDATION)
    complaints = re.compile(r"Validation [\w ]+: \[ (\S+) \]")
    assert set(complaints.findall(layered_log)) <= set(complaints.findall(plain_log))

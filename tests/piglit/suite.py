"""Runs piglit's shader tests through Zink on lavapipe, without the layer and with it.

    python3 -m tests.piglit.suite OUT [--count N] [--jobs N] [--baseline-only] [--link]
                                      [--flags=-O]

OUT keeps the results without the layer (baseline.tsv, reused by later runs), each distinct module
that Zink made (spirv/), and the log and modules of each test that the layer broke (failures/).

With --link the tests are drawn from those with varyings, geometry or tessellation, the stages are
linked, and a message from the Khronos validation layer that only the layer causes is a failure.
"""
import argparse
import collections
import hashlib
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import Daemon, program, run

BATCH = 40
VALIDATION = "VK_LAYER_KHRONOS_validation"
MACHINE = os.uname().machine
PIGLIT = Path(f"/usr/lib/{MACHINE}-linux-gnu/piglit")
DRIVER = Path(f"/usr/share/vulkan/icd.d/lvp_icd.{MACHINE}.json")
ZINK = Path(f"/usr/lib/{MACHINE}-linux-gnu/dri/zink_dri.so")
ENVIRONMENT = {
    "VK_ICD_FILENAMES": DRIVER, "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1",
    "PIGLIT_PLATFORM": "surfaceless_egl", "MESA_SHADER_CACHE_DISABLE": "true",
    "ZINK_DEBUG": "spirv",  # Writes each module to the working directory.
}


def installed():
    return PIGLIT.exists() and DRIVER.exists() and ZINK.exists()


def has_varyings(name):
    """But for those that fill every location, on which lavapipe spends minutes."""
    return "max-in" not in name and re.search(
        r"varying|interface|interpolation|geometry|tessellation|enhanced_layouts|"
        r"transform_feedback|gpu_shader5|sample_shading|/(gs|tcs|tes)[-_]", name)


def draw(count, is_wanted=bool):
    """The same `count` tests every time, taken from each folder in turn."""
    folders = collections.defaultdict(list)
    names = (path.relative_to(PIGLIT) for path in PIGLIT.rglob("*.shader_test"))
    for name in sorted(names, key=lambda name: hashlib.sha256(bytes(name)).digest()):
        if "execution" in name.parts and is_wanted(str(name)):
            folders[name.parent].append(str(name))
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*folders.values()))
    return list(itertools.islice(filter(None, rounds), count))


def shader_runner(names, flags, wrapper, env, timeout):
    """Returns the exit status (None after the timeout), the output, and the modules Zink made."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = run(*wrapper, PIGLIT / "bin/shader_runner", *(PIGLIT / name for name in names),
                       "-auto", "-fbo", *flags, env={**ENVIRONMENT, **(env or {})}, cwd=folder,
                       status=None, stderr=subprocess.STDOUT, timeout=timeout)
            status, output = done.returncode, done.stdout
        except subprocess.TimeoutExpired:
            status, output = None, ""
        return status, output, [path.read_bytes() for path in Path(folder).glob("*.spv")]


def run_test(name, wrapper=(), env=None, timeout=20):
    """Returns the verdict, the output, and the modules that Zink made."""
    status, output, modules = shader_runner([name], [], wrapper, env, timeout)
    verdicts = re.findall(r'PIGLIT: \{"result": "(\w+)"', output)
    verdict = verdicts[-1] if verdicts else "timeout" if status is None else "crash"
    return "fail" if verdict == "pass" and status != 0 else verdict, output, modules


def shaders_served(output):
    """What `shaderctl run` counted, or 0 if it passed any shader through."""
    counts = re.search(r"(\d+) compiled, (\d+) cached, 0 passed through", output)
    return sum(map(int, counts.groups())) if counts else 0


def validation_messages(output):
    """Their ids, for each test of a batch by its number."""
    parts = re.split(r"PIGLIT TEST: (\d+) ", "PIGLIT TEST: 0 " + output)
    return {int(number): set(re.findall(r"Validation [\w ]+: \[ (\S+) \]", text))
            for number, text in zip(parts[1::2], parts[2::2])}


def newly_invalid(name, wrapper, env):
    """Returns the output under the layer if that has a kind of message that is new."""
    before, after = (run_test(name, each, env, timeout=300)[1] for each in ((), wrapper))
    return after if validation_messages(after)[0] - validation_messages(before)[0] else None


def run_batch(names, wrapper, env):
    """Starting the driver takes most of a test's time, so many share a process. One that does not
    pass there is judged alone. Returns (name, verdict, output, modules) for each failure, and the
    counts of what the layer served."""
    _, output, _ = shader_runner(names, ["-report-subtests"], wrapper, env, timeout=600)
    served = collections.Counter(shaders=shaders_served(output))
    passed = re.findall(r'PIGLIT TEST: (\d+) .*\nPIGLIT: \{"subtest": .* : "pass"', output)
    messages, usual = validation_messages(output), {}
    if any(messages.values()):
        usual = validation_messages(shader_runner(names, ["-report-subtests"], (), env, 600)[1])
    failures = []
    for number, name in enumerate(names, 1):
        if messages.get(number, set()) - usual.get(number, set()):
            if log := newly_invalid(name, wrapper, env):
                failures.append((name, "new validation message", log, []))
                continue
        if not served["shaders"] or str(number) not in passed:
            verdict, output, modules = run_test(name, wrapper, env, timeout=300)
            if verdict != "pass":
                failures.append((name, verdict, output, modules))
    for linked, apart in re.findall(r"(\d+) pipelines linked, (\d+) compiled stage by", output):
        served.update(linked=int(linked), apart=int(apart))
    print(*re.findall(r"not linked.*\n", output), end="")
    return failures, served


def save_modules(modules, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for module in modules:
        (folder / f"{hashlib.sha256(module).hexdigest()[:16]}.spv").write_bytes(module)


def baseline(names, out, pool):
    """Each test's verdict without the layer."""
    with open(out / "baseline.tsv", "a+", buffering=1) as table:
        table.seek(0)
        known = dict(line.rstrip("\n").split("\t") for line in table)
        missing = [name for name in names if name not in known]
        for name, (verdict, _, modules) in zip(missing, pool.map(run_test, missing)):
            if verdict == "pass":
                save_modules(modules, out / "spirv")
            known[name] = verdict
            table.write(f"{name}\t{verdict}\n")
    return {name: known[name] for name in names}


def broken_by_layer(names, daemon, out, pool, link=False, flags=("-O",)):
    """Those of the tests that do not pass through the layer, and counts of what it served."""
    wrapper = [program("shaderctl"), "run", "--strict", *["--link"] * link, *flags, "--"]
    env = {**daemon.env, "VK_INSTANCE_LAYERS": VALIDATION if link else None}
    names = sorted(names)
    batches = [names[start:start + BATCH] for start in range(0, len(names), BATCH)]
    broken, served = [], collections.Counter()
    for failures, count in pool.map(lambda batch: run_batch(batch, wrapper, env), batches):
        served += count
        for name, verdict, output, modules in failures:
            folder = out / "failures" / name.replace("/", "_")
            save_modules(modules, folder)
            (folder / "log").write_text(output)
            print(f"{verdict}: {name}", flush=True)
            broken.append(name)
    return broken, served


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=5500)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--baseline-only", action="store_true")
    parser.add_argument("--flags", default="-O", help="the options for shaderctl run")
    parser.add_argument("--link", action="store_true")
    options = parser.parse_args()
    if not installed():
        sys.exit("piglit, Zink or lavapipe is not installed")
    options.out.mkdir(parents=True, exist_ok=True)

    with ThreadPoolExecutor(options.jobs) as pool, tempfile.TemporaryDirectory() as folder:
        names = draw(options.count, has_varyings if options.link else bool)
        verdicts = baseline(names, options.out, pool)
        tally = collections.Counter(verdicts.values())
        print("without the layer:", ", ".join(f"{n} {what}" for what, n in tally.most_common()))
        if options.baseline_only:
            return 0
        passing = [name for name, verdict in verdicts.items() if verdict == "pass"]
        shutil.rmtree(options.out / "failures", ignore_errors=True)
        daemon = Daemon(Path(folder)).start()
        try:
            broken, served = broken_by_layer(passing, daemon, options.out, pool, options.link,
                                             options.flags.split())
        finally:
            shutil.copy(daemon.log_path, options.out / "daemon.log")
            daemon.stop()
    print(f"with the layer: {len(passing) - len(broken)} of {len(passing)} pass, "
          f"on {served['shaders']} shaders from shaderd")
    if options.link:
        print(f"{served['linked']} pipelines linked, {served['apart']} compiled stage by stage")
    return 1 if broken or not served["linked" if options.link else "shaders"] else 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs piglit's shader tests through Zink on lavapipe, without the layer and with it.

    python3 -m tests.piglit.suite OUT [--count N] [--jobs N] [--baseline-only]

OUT keeps the results without the layer (baseline.tsv, reused by later runs), each distinct module
that Zink made (spirv/), and the log and modules of each test that the layer broke (failures/).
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


def draw(count):
    """The same `count` tests every time, taken from each folder in turn."""
    folders = collections.defaultdict(list)
    names = (path.relative_to(PIGLIT) for path in PIGLIT.rglob("*.shader_test"))
    for name in sorted(names, key=lambda name: hashlib.sha256(bytes(name)).digest()):
        if "execution" in name.parts:
            folders[name.parent].append(str(name))
    rounds = itertools.chain.from_iterable(itertools.zip_longest(*folders.values()))
    return list(itertools.islice(filter(None, rounds), count))


def run_test(name, wrapper=(), env=None, timeout=20):
    """Returns the verdict, the output, and the modules that Zink made."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = run(*wrapper, PIGLIT / "bin/shader_runner", PIGLIT / name, "-auto", "-fbo",
                       env={**ENVIRONMENT, **(env or {})}, cwd=folder, status=None,
                       stderr=subprocess.STDOUT, timeout=timeout)
            verdicts = re.findall(r'PIGLIT: \{"result": "(\w+)"', done.stdout)
            verdict = verdicts[-1] if verdicts else "crash"
            if verdict == "pass" and done.returncode != 0:
                verdict = "fail"
            output = done.stdout
        except subprocess.TimeoutExpired:
            verdict, output = "timeout", ""
        return verdict, output, [path.read_bytes() for path in Path(folder).glob("*.spv")]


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


def broken_by_layer(names, daemon, out, pool):
    """Those of the tests that do not pass through the layer, and the count of shaders it served."""
    wrapper = [program("shaderctl"), "run", "--strict", "-O", "--"]
    results = pool.map(lambda name: run_test(name, wrapper, daemon.env, timeout=100), names)
    broken, served = [], 0
    for name, (verdict, output, modules) in zip(names, results):
        counts = re.search(r"(\d+) compiled, (\d+) cached", output)
        served += sum(map(int, counts.groups())) if counts else 0
        if verdict != "pass":
            folder = out / "failures" / name.replace("/", "_")
            save_modules(modules, folder)
            (folder / "log").write_text(output)
            print(f"{verdict}: {name}", flush=True)
            broken.append(name)
            if daemon.process.poll() is not None:
                daemon.start()
    return broken, served


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=5500)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--baseline-only", action="store_true")
    options = parser.parse_args()
    if not installed():
        sys.exit("piglit, Zink or lavapipe is not installed")
    options.out.mkdir(parents=True, exist_ok=True)

    with ThreadPoolExecutor(options.jobs) as pool, tempfile.TemporaryDirectory() as folder:
        verdicts = baseline(draw(options.count), options.out, pool)
        tally = collections.Counter(verdicts.values())
        print("without the layer:", ", ".join(f"{n} {what}" for what, n in tally.most_common()))
        if options.baseline_only:
            return 0
        passing = [name for name, verdict in verdicts.items() if verdict == "pass"]
        shutil.rmtree(options.out / "failures", ignore_errors=True)
        daemon = Daemon(Path(folder)).start()
        try:
            broken, served = broken_by_layer(passing, daemon, options.out, pool)
        finally:
            shutil.copy(daemon.log_path, options.out / "daemon.log")
            daemon.stop()
    print(f"with the layer: {len(passing) - len(broken)} of {len(passing)} pass, "
          f"on {served} shaders from shaderd")
    return 1 if broken or not served else 0


if __name__ == "__main__":
    sys.exit(main())

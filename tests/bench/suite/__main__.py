"""Runs the benchmarks and prints their table. docs/performance.md gives the method."""
import argparse
import os
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.bench.suite import (chart, compiler, first, glsl, interfaces, legalize, link, packs,
                               page, rows, service)
from tests.bench.suite.bench import Bench
from tests.support import ROOT

# Each yields Rows, and its docstring is its heading.
SECTIONS = {section.__name__: section for section in (
    first.first, glsl.glsl, packs.packs, legalize.legalize, link.link,
    compiler.translate, compiler.optimize, compiler.shrink, compiler.reflect, compiler.debug,
    interfaces.variants, service.daemon, service.cache,
    service.scale, service.team, interfaces.layer, interfaces.driver, compiler.zink, compiler.huge,
    compiler.growth, interfaces.interfaces)}

PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/performance.svg"
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)


def machine():
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{platform.freedesktop_os_release()['PRETTY_NAME']}")


class Report:
    def __init__(self):
        self.rows, self.failed = {}, []

    @staticmethod
    def add(*lines):
        print(*lines, sep="\n", flush=True)

    def run(self, name, bench):
        """A section that lacks a tool or fails does not stop the others."""
        self.add(rows.line([f"**{SECTIONS[name].__doc__}** (`{name}`)"]))
        try:
            for row in SECTIONS[name](bench):
                self.rows.setdefault(name, []).append(row)
                self.add(rows.line(row.cells()))
        except pytest.skip.Exception as reason:
            self.add(rows.line([f"Skipped: {reason}"]))
        except AssertionError as failure:
            self.failed.append(name)
            self.add(rows.line(["Failed"]))
            print(failure, file=sys.stderr)

    def publish(self):
        table, missing = page.table(self.rows)
        if missing:
            sys.exit("Nothing was published, since this run lacks:\n" + "\n".join(missing))
        results = f"Measured on {machine()}.\n\n{table}\n"
        PAGE.write_text(RESULTS.sub(lambda _: results, PAGE.read_text()))
        CHART.write_text(chart.draw([row for section in self.rows.values() for row in section
                                     if row.chart and row.theirs]))


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of: {' '.join(SECTIONS)}")
    parser.add_argument("--zink", type=Path, required=True, help="a folder of Zink's modules")
    parser.add_argument("--publish", action="store_true", help="write the page's table and chart")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}; there are: {' '.join(SECTIONS)}")

    report, seconds = Report(), {}
    report.add(f"Measured on {machine()}.", "", *rows.heading_lines())
    with tempfile.TemporaryDirectory(prefix="shaderd-bench-") as folder:
        bench = Bench(Path(folder), arguments.zink)
        for name in dict.fromkeys(arguments.sections or SECTIONS):
            start = time.monotonic()
            report.run(name, bench)
            seconds[name] = time.monotonic() - start
    print("\nSeconds:", ", ".join(f"{name} {took:.0f}" for name, took in seconds.items()))
    if arguments.publish:
        report.publish()
    return f"Failed: {' '.join(report.failed)}" if report.failed else 0


if __name__ == "__main__":
    sys.exit(main())

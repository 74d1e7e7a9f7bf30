"""Adds up the JUnit files of several pytest runs. A run that left no file counts as a failure."""
import sys
from pathlib import Path
from xml.etree import ElementTree


def outcome(case):
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


outcomes = []
for path in map(Path, sys.argv[1:]):
    if path.exists():
        outcomes += map(outcome, ElementTree.parse(path).iter("testcase"))
    else:
        print(f"{path.parent}: the tests did not run")
        outcomes.append("failed")
print(f"{outcomes.count('skipped')} skipped")
print(f"{outcomes.count('passed')} passed, {outcomes.count('failed')} failed")
sys.exit("failed" in outcomes)

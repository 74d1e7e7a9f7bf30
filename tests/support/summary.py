"""Adds up the JUnit files of several pytest runs. A run that left no file counts as a failure."""
import argparse
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

# Skips that no package prevents: what the system forbids, the corpus lacks, or nobody asked for.
EXPECTED_SKIPS = [
    r"no strict seccomp mode",
    r"namespace",
    r"only root can",
    r"needs [\d,]+ descriptors",
    r"run with --long",
    r"no corpus of real modules",
    r"the corpus has no ",
]


def outcome(case, strict):
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skip = case.find("skipped")
    if skip is None:
        return "passed"
    reason = skip.get("message", "")
    if strict and not any(re.search(pattern, reason) for pattern in EXPECTED_SKIPS):
        print(f"{case.get('classname')}.{case.get('name')}: skipped unexpectedly: {reason}")
        return "failed"
    return "skipped"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("--strict", action="store_true", help="fail a test that lacked a tool")
    arguments = parser.parse_args()
    outcomes = []
    for path in arguments.results:
        if path.exists():
            outcomes += [outcome(case, arguments.strict)
                         for case in ElementTree.parse(path).iter("testcase")]
        else:
            print(f"{path.parent}: the tests did not run")
            outcomes.append("failed")
    print(f"{outcomes.count('skipped')} skipped")
    print(f"{outcomes.count('passed')} passed, {outcomes.count('failed')} failed")
    return "failed" in outcomes


if __name__ == "__main__":
    sys.exit(main())

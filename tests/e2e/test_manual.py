"""The manual's examples run. Those of the IR, reflection and library are with their subjects."""
import os
import re

from tests.support import ROOT, find_tool, run
from tests.support.manual import examples, run_examples


def test_the_command_line(tmp_path):
    run_examples(tmp_path, "cli.md")
    assert sorted(os.listdir(tmp_path / "build/levels")) == ["collatz.1.spv", "collatz.2.spv"]


def test_specialization(tmp_path):
    assert re.search(r"u32\(256\)|Constant 256", run_examples(tmp_path, "specialization.md").stdout)


def test_the_optimizer(tmp_path):
    assert "= Phi " in run_examples(tmp_path, "optimizer.md").stdout
    assert (tmp_path / "build/out.spv").exists()


def test_the_new_pass_compiles():
    (new_pass,) = [block for block in examples("c", "architecture.md") if "#include" in block]
    run(find_tool("cc"), "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT}", f"-I{ROOT}/include",
        "-xc", "-", input=new_pass)


def test_every_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}

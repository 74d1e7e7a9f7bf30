"""The serialized IR of the executable cases."""
from tests.proof.cases import assemble_cases


def write_seeds(folder, daemon):
    sources = folder.parent / "cases"
    sources.mkdir()
    assemble_cases(sources)
    daemon.ctl("compile", "--out-dir", folder, sources)

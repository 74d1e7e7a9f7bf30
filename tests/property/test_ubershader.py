"""Variants made from one handle compute what the driver's own specialization does."""
import random

from tests.proof import gpu, ubershader

SWITCHES = 6


def test_variants_compute_what_the_driver_does(shared_daemon, tmp_path):
    module = ubershader.build(tmp_path / "uber.spv", SWITCHES)
    variants = [ubershader.variant(seed, SWITCHES) for seed in range(3)]
    (tmp_path / "variants").write_text("\n".join(map(ubershader.variant_line, variants)))
    shared_daemon.ctl("compile", "-O", "--emit", "spirv", "--variants", tmp_path / "variants",
                      "--out-dir", tmp_path, module)
    outputs = [tmp_path / f"uber.{number}.spv" for number in range(1, len(variants) + 1)]
    assert all(output.stat().st_size < module.stat().st_size / 2 for output in outputs)

    data = tmp_path / "data"
    data.write_bytes(random.Random(0).randbytes(1024))
    ours = gpu.run_jobs(gpu.buffer_job(output, data) for output in outputs)
    theirs = gpu.run_jobs(gpu.buffer_job(module, data, specs) for specs in variants)
    assert [each.output for each in ours] == [each.output for each in theirs]
    assert len({each.output for each in theirs}) == len(variants)

"""The verdicts and tables of the performance experiments, on made-up rows such as only a GPU gives."""

import json

import pytest

from semipic.reproduce.performance import breakdown, deposit_times, scaling, tensor_cores


def write_table(folder, name, rows):
    common = {"status": "ok", "reason": "", "device": "NVIDIA H100", "resolved.backend": "cuda"}
    record = {"name": name, "command": "", "machine": {}, "axes": {}, "baseline": {}}
    (folder / name).mkdir(exist_ok=True)
    (folder / name / "results.json").write_text(
        json.dumps({**record, "rows": [common | row for row in rows]})
    )


def deposit_findings(folder, milliseconds, **changes):
    rows = [
        {
            "strategy.deposit": deposit,
            "constants.ppc": 256,
            "particles": 256 * 64**3,
            "seconds_per_step": time / 1e3,
        }
        | changes
        for deposit, time in milliseconds.items()
    ]
    write_table(folder, "deposit_times", rows)
    ceilings = {"device": "", "bytes_per_second": 3e12, "vector_flops": 3e13, "matrix_flops": 6e13}
    (folder / "ceilings.json").write_text(json.dumps(ceilings))
    return deposit_times.analyse(folder)


def test_deposit_times_are_bounded_by_the_papers_only_on_its_grid_and_class_of_gpu(tmp_path):
    def verdicts(milliseconds, **changes):
        return [check.passed for check in deposit_findings(tmp_path, milliseconds, **changes).checks]

    assert verdicts({"atomic": 900, "sorted": 12.7, "mma": 4.6, "moment": 2.1}) == [None, True, True, True]
    slow = {"sorted": 12.8, "mma": 4.7, "moment": 2.2}
    assert verdicts(slow) == [False] * 3
    assert verdicts(slow, device="NVIDIA A100") == verdicts(slow, particles=256 * 8**3) == [None] * 3


def test_the_roofline_counts_products_and_least_traffic(tmp_path):
    (dots,) = deposit_findings(tmp_path, {"mma": 4}).figures["roofline"].axes[0].collections
    intensity, gigaflops = dots.get_offsets()[0]
    assert intensity == pytest.approx(1152 / (32 + 1176 / 256))
    assert gigaflops == pytest.approx(1152 * 256 * 64**3 / 4e6)


def test_a_speed_up_stands_beside_the_papers_for_the_same_size(tmp_path):
    size = {"shape": "tsc", "quantities": "mass", "constants.n": 24, "constants.ppc": 128}
    rows = [
        size | {"strategy.deposit": deposit, "speedup": speedup, "seconds_per_step": 0.006 / speedup}
        for deposit, speedup in (("sorted", 1), ("mma-tf32", 2), ("moment", 5))
    ]
    write_table(tmp_path, "tensor_cores", rows)
    assert tensor_cores.analyse(tmp_path).notes[-1].endswith("| 24^3 | 128 | 6 | 1.61 | 2 | 5 |")


def test_pipelines_meet_the_papers_by_deposit_and_skipped_rows_are_named(tmp_path):
    row = {"resolved.sort": "full", "resolved.deposit": "mma", "particles": 1, "ranks": 1, "speedup": 7}
    row |= {"seconds_per_step": 0.2, "stage_seconds.deposit": 0.05, "stage_seconds.deposit_spread": 1}
    write_table(tmp_path, "pipelines", [row, {"status": "skipped", "reason": "too large"}])
    findings = breakdown.analyse_pipelines(tmp_path)
    assert [(round(check.paper, 1), check.ours) for check in findings.checks] == [(5.8, 7), (25.9, 25)]
    assert findings.notes[-1] == "Not run (1): too large."


def test_scaling_efficiencies_follow_their_definitions(tmp_path):
    for kind, seconds in (("weak", (4, 5)), ("strong", (8, 4))):
        rows = [
            {"ranks": n, "particles": 1, "seconds_per_step": s} for n, s in zip((2, 8), seconds, strict=True)
        ]
        write_table(tmp_path, f"{kind}_scaling", rows)
    assert [check.ours for check in scaling.analyse(tmp_path).checks] == [100, 80, 100, 50]

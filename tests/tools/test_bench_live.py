import pytest

from hydrotone.tools.bench import live, live_band, soak


def test_the_soak_loses_nothing(tmp_path):
    tables = soak.run(tmp_path, quick=True)
    for totals, memory in tables[:2], tables[2:]:
        row = dict(zip(totals.header, totals.rows[0], strict=True))
        assert row["Messages"] > 60 * (row["Audio, s"] - 1)
        assert (row["Missing"], row["Gaps, s"], row["Shed"], row["Restarts"]) == (0, 0, 0, 0)
        assert len(memory.rows) == 8


@pytest.mark.parametrize("benchmark", [live, live_band])
def test_the_live_benchmarks_measure_every_process(tmp_path, benchmark):
    latency, usage = benchmark.run(tmp_path, quick=True)
    assert latency.rows[0][0] > 0
    assert [row[0] for row in usage.rows if row[2] > 10][-1] == "all"
    assert len(usage.rows) == 9

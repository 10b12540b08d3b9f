from hydrotone.tools.bench import live, soak


def test_the_soak_loses_nothing(tmp_path):
    totals, memory = soak.run(tmp_path, quick=True)
    row = dict(zip(totals.header, totals.rows[0], strict=True))
    assert row["Messages"] > 60 * (row["Audio, s"] - 1)
    assert (row["Missing"], row["Gaps, s"], row["Shed"], row["Restarts"]) == (0, 0, 0, 0)
    assert len(memory.rows) == 8


def test_the_live_benchmark_measures_every_process(tmp_path):
    latency, usage = live.run(tmp_path, quick=True)
    assert latency.rows[0][0] > 0
    assert [row[0] for row in usage.rows if row[2] > 10][-1] == "all"
    assert len(usage.rows) == 9

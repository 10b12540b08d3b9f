"""The report's figures against noise of a known level, and its file."""

import re

import numpy as np
import pytest
from matplotlib.image import imread

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.analysis import overview
from hydrotone.tools.report.deployment import deployments, percentiles_db
from hydrotone.tools.report.writing import write_report
from hydrotone.tools.review.marking import put_mark
from tests.analysed import RATE, hydrotone, tones, write
from tests.stored import MIDNIGHT, gram, passage, record, tonals

SENSITIVITY_DB = 170
DEVIATIONS = {"20240601_230000": 0.01, "20240602_000000": 0.01, "20240602_030000": 0.1}


def density_db(deviation):
    return SENSITIVITY_DB + 10 * np.log10(deviation**2 / (RATE / 2))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A minute of white noise at each of three times."""
    folder = tmp_path_factory.mktemp("deployment")
    for seed, (name, deviation) in enumerate(DEVIATIONS.items()):
        write(folder / "in" / f"{name}.wav", np.random.default_rng(seed).normal(0, deviation, 60 * RATE))
    analyze(folder / "in", out=folder / "out", band=(10, 200), rtfm=False, demon=False, end_to_end_db=SENSITIVITY_DB)
    return SampledStore(folder / "out")


def test_the_spectrogram_is_a_calibrated_density_and_gaps_are_empty(store):
    (deployment,) = deployments(store)
    edges_s = deployment.edges_s(least_s=60)
    found_db = np.median(deployment.spectrogram(edges_s, 32).density_db, axis=1)
    minutes = np.flatnonzero(np.isfinite(found_db))
    assert (edges_s[minutes] - MIDNIGHT).tolist() == [-3600, 0, 3 * 3600]
    np.testing.assert_allclose(found_db[minutes], [density_db(each) for each in DEVIATIONS.values()], atol=0.5)


def test_percentiles_and_effort_are_those_of_the_minutes(store):
    (deployment,) = deployments(store)
    levels = deployment.band_levels
    _, _, median_db, _, high_db, mean_db = percentiles_db(levels)[:, levels.centre_hz.index(100)]
    quiet_db = density_db(0.01) + 10 * np.log10(23.08)  # the band's width
    assert [median_db, high_db, mean_db] == pytest.approx(quiet_db + np.array([0, 18, 10 * np.log10(34)]), abs=0.5)
    presence = deployment.presence
    assert np.argwhere(presence.analysed_s).tolist() == [[0, 23], [1, 0], [1, 3]]
    assert presence.analysed_s.sum() == pytest.approx(deployment.analysed_s) == pytest.approx(180, abs=0.5)


def test_the_overview_folds_long_gaps_away(store, tmp_path):
    overview.draw(store, store.runs()[0], tmp_path / "overview.png")
    red, _, blue = imread(tmp_path / "overview.png")[270:740, 200, :3].T
    assert 0 < np.mean(blue - red > 0.1) < 0.05  # the gaps are 99 % of the time


def test_the_command_writes_one_file_with_every_chart(store):
    assert hydrotone("report", store.folder).stdout.strip() == str(store.folder / "report.html")
    page = (store.folder / "report.html").read_text(encoding="utf-8")
    titles = ["Long-term spectrogram", "Band levels", "Level percentiles", "Vessel presence"]
    assert re.findall(r'<img src="data:image/webp;base64,[^"]{5000,}" alt="([^"]*)"', page) == titles
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert "dB re 1 µPa" in page


def test_each_passage_of_each_run_has_a_figure_and_text_stays_text(tmp_path):
    markup = "<script>alert(1)</script>"
    for run, epoch in ("a", MIDNIGHT), ("b", MIDNIGHT + 7200):
        heard = [
            made for s in range(20) for made in (gram("fft", s, s + 1, run, epoch), tonals(s, s + 1, [], run, epoch))
        ]
        record(tmp_path, [*heard, passage("end", 1, 5, 15, run, epoch, match=markup, match_score=0.9)])
    put_mark(SampledStore(tmp_path), "b", "vessel", 1, "wrong", markup, markup)
    (path := tmp_path / "mine.html").write_text("my own")
    with pytest.raises(UserError, match="--overwrite"):
        write_report(tmp_path, path, 10, overwrite=False)
    write_report(tmp_path, path, 10, overwrite=True)
    page = path.read_text(encoding="utf-8")
    assert re.findall(r"<h4>Vessel (\S+), (.*?) UTC", page) == [
        ("1.1", "2024-06-02 00:00:05"),
        ("2.1", "2024-06-02 02:00:05"),
    ]
    assert "10 s, or 25.0 % of the analysed time" in page
    assert "Marked wrong. Label:" in page
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 7
    write_report(tmp_path, path, 1, overwrite=False)
    assert path.read_text(encoding="utf-8").count("<article") == 1


def test_clips_share_a_section_whatever_their_dates(tmp_path):
    for name in ("a_20190101_120000.wav", "b_20240601_000000.wav", "c.wav"):
        write(tmp_path / "in" / name, tones(4))
    quick = ("--band", "10:200", "--no-rtfm", "--no-demon")
    assert hydrotone("analyze", tmp_path / "in", "--each", *quick, "--out", tmp_path / "out").returncode == 0
    (deployment,) = deployments(SampledStore(tmp_path / "out"))
    assert deployment.span_s == pytest.approx((0, 12), abs=0.1)
    assert deployment.presence.analysed_s[0, 0] == pytest.approx(12, abs=0.1)

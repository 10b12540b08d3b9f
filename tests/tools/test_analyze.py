import numpy as np
import pytest
from matplotlib.image import imread
from pyarrow import parquet

from hydrotone.stream import analyze
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.reader import Store
from hydrotone.tools.export import export, to_npz
from tests.analysed import BAND, RATE, hydrotone, read_table, tones, write
from tests.stored import LINE_POINT, MIDNIGHT, record, windows

FLAGS = ("--band", "10:200")


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """Two files with a gap between them, a line that is only in the second, and a broken file."""
    folder = tmp_path_factory.mktemp("analysed")
    write(folder / "in" / "=a_20240602T000000Z.wav", tones(4, [61.3]))
    write(folder / "in" / "=a_20240602T000100Z.wav", np.concatenate([tones(1, []), tones(4, [143.7])]))
    (folder / "in" / "=a_20240602T000200Z.wav").touch()
    return folder, hydrotone("analyze", folder / "in", "--out", folder / "out", *FLAGS)


def test_it_says_what_it_understood_and_what_it_skipped(analysed):
    _, done = analysed
    assert done.returncode == 3
    assert done.stdout.index("2 files") < done.stdout.index("1 gap") < done.stdout.index("100%")
    assert done.stderr.splitlines() == ["hydrotone: skipped =a_20240602T000200Z.wav: it is empty"]


def test_the_reports_hold_what_the_python_call_returns(analysed):
    folder, _ = analysed
    with pytest.warns(UserWarning, match="skipped"):
        results = analyze(folder / "in", band=BAND)
    rows = read_table(folder / "out" / "detections.csv")
    assert list(rows[0]) == list(results.detections.dtype.names)
    for name, rounding in {"start_s": 1e-6, "end_s": 1e-6, "frequency_hz": 5.1e-5, "level_db": 5.1e-3}.items():
        assert [float(row[name]) for row in rows] == pytest.approx(results.detections[name], abs=rounding)
    assert rows[-1]["utc"] == "2024-06-02T00:01:05.000Z"
    tracks = read_table(folder / "out" / "tracks.csv")
    assert [float(track["frequency_hz"]) for track in tracks] == pytest.approx([61.3, 143.7], abs=0.1)
    gaps = [row for row in read_table(folder / "out" / "events.csv") if row["event"] == "gap"]
    assert [(float(gap["start_s"]), float(gap["end_s"])) for gap in gaps] == [(4, 60)]
    red, green, _, _ = imread(folder / "out" / "overview.png").T
    assert np.count_nonzero((red > 0.9) & (green < 0.1)) > 20  # the tracks


def test_a_raven_table_points_into_the_files(analysed, tmp_path):
    folder, _ = analysed
    assert hydrotone("export", folder / "out", "--format", "raven", "--out", tmp_path).returncode == 0
    _, later = read_table(tmp_path / "tracks.selections.txt", "\t")
    assert list(later.values())[:3] == ["2", "Spectrogram 1", "1"]
    assert float(later["Begin Time (s)"]) == pytest.approx(4 + float(later["File Offset (s)"]))
    assert 0 <= float(later["File Offset (s)"]) <= 1
    assert float(later["End Time (s)"]) == 9
    assert float(later["Low Freq (Hz)"]) < 143.7 < float(later["High Freq (Hz)"])
    assert later["Begin Path"] == str(folder / "in" / "=a_20240602T000100Z.wav")
    assert later["Begin File"] == "'=a_20240602T000100Z.wav"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("short.wav", "--out", "new"), "shorter than one window"),
        (("long.wav",), "--out DIR"),
        (("long.wav", "--out", "old"), "--overwrite"),
        (("long.wav", "--out", "old", "--overwrite", "--band", "0:900"), "Nyquist"),
        (("device:x", "--out", "new"), "hydrotone run"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(tmp_path, arguments, cause):
    write(tmp_path / "short.wav", tones(0.3))
    write(tmp_path / "long.wav", tones(1))
    record(tmp_path / "old", windows(0, 1))
    before = sorted(tmp_path.rglob("*"))
    done = hydrotone("analyze", *arguments, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line
    assert sorted(tmp_path.rglob("*")) == before


def test_silence_on_standard_input_leaves_tables_with_only_a_header(tmp_path):
    with write(tmp_path / "a.wav", np.zeros(RATE)).open("rb") as audio:
        done = hydrotone("analyze", "-", "--out", tmp_path, *FLAGS, stdin=audio)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "detections.csv").read_text().startswith("start_s,end_s,frequency_hz,level_db,")
    assert not read_table(tmp_path / "detections.csv")
    assert "Flagged channels: 1 dead for 1 s" in done.stdout


@pytest.fixture
def store(tmp_path):
    record(tmp_path, [*windows(0, 3, "a", MIDNIGHT), *windows(0, 2, "=b")])
    return Store(tmp_path)


def test_an_export_onto_a_file_names_the_cure(store, tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(UserError, match="Give --out another folder"):
        export(store, "csv", tmp_path / "mine")


def test_tables_of_several_runs_name_the_run(store, tmp_path):
    export(store, "csv", tmp_path / "to")
    export(store, "parquet", tmp_path / "to")
    assert [row["run"] for row in read_table(tmp_path / "to" / "tracks.csv")] == ["a", "a", "'=b", "'=b"]
    rows = parquet.read_table(tmp_path / "to" / "detections.parquet").to_pylist()
    assert (rows[0]["frequency_hz"], rows[0]["utc"].isoformat()) == (100.005, "2024-06-02T00:00:00.500000+00:00")
    assert (len(rows), rows[-1]["run"], rows[-1]["utc"]) == (14, "=b", None)
    assert parquet.read_table(tmp_path / "to" / "events.parquet").num_rows == 0


def test_waterfalls_go_into_npz_files_of_bounded_size(store, tmp_path, monkeypatch):
    monkeypatch.setattr(to_npz, "PART_BYTES", 25_000)
    paths = export(store, "npz", tmp_path / "to")
    assert {path.name for path in paths} == {"run001-sbl.npz", "run001-sbl-part2.npz", "run002-sbl.npz"}
    with (
        np.load(tmp_path / "to" / "run001-sbl.npz") as first,
        np.load(tmp_path / "to" / "run001-sbl-part2.npz") as rest,
    ):
        assert [*first["end_s"], *rest["end_s"]] == pytest.approx([*np.arange(0.7, 3, 0.25), 3])
        assert (first["level_db"][:, LINE_POINT] == -40).all()
        assert (first["frequency_hz"][1], first["reference"]) == (10.5, "full-scale sine")


def test_an_export_replaces_files_only_when_asked(store, tmp_path):
    (tmp_path / "to").mkdir()
    (tmp_path / "to" / "tracks.csv").write_text("my notes")
    with pytest.raises(UserError, match="--overwrite"):
        export(store, "csv", tmp_path / "to")
    assert [path.read_text() for path in (tmp_path / "to").iterdir()] == ["my notes"]
    assert len(export(store, "csv", tmp_path / "to", overwrite=True)) == 6

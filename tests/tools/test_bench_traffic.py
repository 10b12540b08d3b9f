from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.tools.bench import traffic


def test_a_ship_in_echoing_water_is_measured_and_known_again(tmp_path):
    passages, names = traffic.run(tmp_path, quick=True)
    assert [row[1:4] for row in passages.rows[:5]] == [[2, 0, 0]] * 5
    assert names.rows[0][1:] == [1, 0, 0]


def test_rtfm_features_are_scored_by_themselves():
    low = Signature([11.0], [-40.0], rtfm_db=[20.0, 0.0], rtfm_band_hz=[11.0, 97.0])
    high = Signature([97.0], [-40.0], rtfm_db=[0.0, 20.0], rtfm_band_hz=[11.0, 97.0])
    alone, *_ = traffic.rtfm_worth([[low, low], [high, high]]).rows
    assert alone[1:] == [2, "", "1.00", "0.00"]

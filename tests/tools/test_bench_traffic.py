from hydrotone.tools.bench import traffic


def test_a_ship_in_echoing_water_is_measured_and_known_again(tmp_path):
    passages, names = traffic.run(tmp_path, quick=True)
    assert [row[1:4] for row in passages.rows[:5]] == [[2, 0, 0]] * 5
    assert names.rows[0][1:] == [1, 0, 0]

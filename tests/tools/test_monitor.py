"""What the monitor's table shows."""

from rich.console import Console, Group

from hydrotone.tools.live.monitor import StreamView


def message(kind, end_s, run="a", **body):
    return {"kind": kind, "run": run, "start_s": 0.0, "end_s": end_s} | body


def tonals(end_s, *frequencies_hz):
    lines = [{"track": hz, "frequency_hz": float(hz), "snr_db": 20.0} for hz in frequencies_hz]
    return message("tonals", end_s, lines=lines)


def shown(*messages):
    view, console = StreamView("pier"), Console(width=120)
    for each in messages:
        view.add(each)
    with console.capture() as capture:
        console.print(Group(*view.render(None)))
    return capture.get()


def test_a_faint_line_keeps_its_row_between_strides_but_not_for_long():
    heard = [tonals(5.0, 240, 720), tonals(6.0, 240)]
    assert shown(*heard).count("240.00") == 1
    assert "720.00" in shown(*heard)
    assert "720.00" not in shown(*heard, tonals(8.0, 240))


def test_the_last_lines_stay_after_the_end_but_not_in_an_outage():
    assert "240.00" in shown(tonals(10.0, 240), message("status", 10.0, state="ended"))
    assert "240.00" not in shown(tonals(10.0, 240), message("status", 10.0, state="stalled"))


def test_a_vessel_comes_when_its_passage_began_and_a_new_run_starts_afresh():
    passage = [tonals(10.0, 240), message("events", 10.0, event="vessel_start", vessel=1, start_s=3.0)]
    assert "Vessel 1 came at 3 s" in shown(*passage)
    assert shown(*passage, message("status", 0.0, "b", state="starting")) == "pier: starting, at 0.0 s\n"

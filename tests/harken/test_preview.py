from argparse import Namespace

from harken.commands import preview


def previewed(tmp_path, capfd, text, timezone="UTC"):
    (file := tmp_path / "pump.csv").write_text(text, "utf-8")
    preview.run(Namespace(file=file, timezone=timezone, date_order=None))
    return capfd.readouterr()


def test_rows_come_in_time_order_with_units_and_notes_apart(tmp_path, capfd):
    text = "Zeit;Temp [°C];a,b\n31.01.2024 10:00:01,5;Bad;7\n31.01.2024 10:00:00;1,25;7\n"
    out, err = previewed(tmp_path, capfd, text, "Europe/Berlin")
    assert out.splitlines() == [
        'time,Temp,"a,b"',
        "2024-01-31T09:00:00.000000+00:00,1.25,7",
        "2024-01-31T09:00:01.500000+00:00,,7",
    ]
    assert err == 'Units: Temp [°C].\nTaken as missing: cells such as "Bad".\n'


def test_whole_seconds_have_no_fraction(tmp_path, capfd):
    out, _err = previewed(tmp_path, capfd, "time,a\n2024-01-31 10:00,1\n")
    assert out == "time,a\n2024-01-31T10:00:00+00:00,1\n"


def test_no_name_runs_as_a_formula_and_untimed_rows_are_numbered(tmp_path, capfd):
    out, _err = previewed(tmp_path, capfd, "=A1+B1,@x\n1,-2\n3,4\n")
    assert out == "time,'=A1+B1,'@x\n0,1,-2\n1,3,4\n"

import sys

import pytest

from harken.commands import progress


@pytest.mark.parametrize("results_on_screen", [False, True])
def test_a_bar_is_drawn_unless_the_results_are_on_screen_and_never_takes_them(
    results_on_screen, capsys, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: results_on_screen)
    with progress.bar(beside_results=True) as show:
        show(0.5, "[a].wav")
        print("a result")
    printed = capsys.readouterr()
    assert printed.out == "a result\n"
    assert ("[a].wav" in printed.err) != results_on_screen

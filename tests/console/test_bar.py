import threading

from plsbench.console.bar import progress_bar


def test_a_terminal_sees_each_stage_and_no_thread_is_there_to_be_forked(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    before = set(threading.enumerate())
    with progress_bar() as advance:
        advance("reading [a].csv", 1, 4)
        advance("counting", 3, 4)
        assert set(threading.enumerate()) <= before
    shown = capsys.readouterr().err
    assert all(part in shown for part in ("reading [a].csv", "25%", "counting", "75%"))


def test_a_pipe_gets_a_line_a_stage(capsys):
    with progress_bar() as advance:
        for stage in ("reading", "reading", "counting"):
            advance(stage, 0, 1)
    assert capsys.readouterr().err.split() == ["reading", "counting"]

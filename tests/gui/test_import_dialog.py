from PySide6.QtWidgets import QDialog

from trajviz_engine.core.text import clock_time

AMBIGUOUS = "id,time,lon,lat\nv,03/02/2024 10:00,10,50\nv,03/02/2024 10:05,10.01,50\nv,03/02/2024 10:09,,\n"


def dialogs(app):
    return [each for each in app.window.findChildren(QDialog) if each.isVisible()]


def opened(app, path, text):
    path.write_text(text)
    app.show("triangles")
    app.window.files.open(path)
    app.settle()


def test_ambiguous_dates_are_a_question_and_the_answer_is_remembered(app, tmp_path):
    opened(app, tmp_path / "one.csv", AMBIGUOUS)
    (dialog,) = dialogs(app)
    assert not dialog.go.isEnabled()
    app.press("Day first", dialog)
    assert "1 row left out: no position (line 4)" in dialog.summary.text()
    assert dialog.board.plots
    app.press("Import", dialog)
    assert clock_time(app.state.a.times[0]) == "2024-02-03 10:00:00"

    opened(app, tmp_path / "two.csv", AMBIGUOUS.replace("03/02", "04/05"))
    assert not dialogs(app)
    assert clock_time(app.state.a.times[0]) == "2024-05-04 10:00:00"
    assert "remembered" in app.window.notice.text.text()


def test_cancelling_leaves_what_is_open(app, tmp_path):
    app.open("handwriting", "triangles")
    opened(app, tmp_path / "one.csv", AMBIGUOUS)
    app.press("Cancel", dialogs(app)[0])
    assert app.state.data.source.sample == "handwriting"


def test_a_guess_can_be_changed_afterwards(app, tmp_path):
    opened(app, tmp_path / "one.csv", "id,driver,x,y\n1,d,0,0\n1,d,1,1\n2,d,2,2\n2,d,3,3\n")
    assert app.state.data.ids == ["1", "2"]
    app.keys("Ctrl+I")
    (dialog,) = dialogs(app)
    box = dialog.roles["id"]
    box.setCurrentText("driver")
    box.activated.emit(box.currentIndex())
    app.settle()
    app.press("Import", dialog)
    assert app.state.data.ids == ["d"]


def test_a_remembered_date_order_that_does_not_fit_is_asked_again(app, tmp_path):
    opened(app, tmp_path / "one.csv", AMBIGUOUS)
    for button in "Day first", "Import":
        app.press(button, dialogs(app)[0])
    opened(app, tmp_path / "two.csv", AMBIGUOUS.replace("03/02/2024 10:05", "03/14/2024 10:05"))
    for button in "Month first", "Import":
        app.press(button, dialogs(app)[0])
    assert [clock_time(time)[:10] for time in app.state.a.times] == ["2024-03-02", "2024-03-14"]


def test_notes_are_shown_and_options_go_by_their_labels(app, tmp_path):
    opened(app, tmp_path / "one.csv", "lon,lat\n37,-122\n38,-121\n")
    assert "the other way round" in app.window.notice.text.text()
    opened(app, tmp_path / "two.csv", "time,x,y\nsoon,1,2\n")
    assert "Set “Time format” to its pattern" in app.window.notice.text.text()

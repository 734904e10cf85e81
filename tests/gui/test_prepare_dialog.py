import numpy as np
import pytest
from PySide6.QtTest import QTest

import trajviz_engine as tv
from trajviz.dialogs.preparing import PrepareDialog
from trajviz_engine.transforms.preparation.registry import PREPARATIONS


def dialog_on(app, key):
    app.keys("Ctrl+P")
    dialog = next(each for each in app.window.findChildren(PrepareDialog) if each.isVisible())
    dialog.chooser.setCurrentIndex(dialog.chooser.findData(key))
    app.settle()
    return dialog


def test_a_split_is_previewed_applied_and_undone(app):
    data = tv.Dataset.from_arrays([[(0, 0), (1, 0), (2, 0), (3, 1)]], ["v"], [[0, 10, 900, 910]])
    app.open(data, "triangles")
    dialog = dialog_on(app, "split_gap")
    dialog.change("gap", 60)
    app.settle()
    assert "After: 2 trajectories" in dialog.summary.text().replace("\xa0", " ")
    assert app.state.data is data
    app.press("Apply", dialog)
    assert app.state.data.ids == ["v-1", "v-2"]
    app.state.undo()
    assert app.state.data is data


def test_an_area_is_drawn_on_the_preview_and_a_drawn_track_stays(app):
    app.open(tv.Dataset.from_arrays([[(0, 0), (1, 1)], [(9, 9), (10, 10)]]), "triangles")
    app.state.set_tracks("Draw", b=tv.Trajectory(np.array([(1, 2), (3, 4)]), id="drawn"))
    dialog = dialog_on(app, "filter_area")
    app.drag(dialog.board.plots["Before"], (8, 8), (10.2, 8), (10.2, 10.2), (8, 10.2))
    app.press("Apply", dialog)
    assert (app.state.data.ids, app.state.a.id, app.state.b.id) == (["1"], "1", "drawn")


@pytest.mark.parametrize("sample", ["ships", "signs"])
def test_every_step_previews_or_says_why_not(app, sample):
    app.open(tv.sample(sample).subset(range(30)), "triangles")
    dialog = dialog_on(app, "split_gap")
    for index in range(len(PREPARATIONS)):
        dialog.chooser.setCurrentIndex(index)
        app.settle()
        assert dialog.go.isEnabled() != dialog.notice.isVisible()
        assert "fault" not in dialog.notice.text.text()
    dialog.reject()


@pytest.mark.parametrize(("typed", "ids"), [("60", ["v-1", "v-2"]), ("soon", ["v"])])
def test_one_click_on_apply_takes_what_was_just_typed(app, typed, ids):
    app.open(tv.Dataset.from_arrays([[(0, 0), (1, 0), (2, 1)]], ["v"], [[0, 50, 120]]), "triangles")
    dialog = dialog_on(app, "split_gap")
    field = dialog.form.editors["gap"].control
    field.selectAll()
    QTest.keyClicks(field, typed)
    field.editingFinished.emit()  # as the press on the button does
    app.press("Apply", dialog)
    assert app.state.data.ids == ids
    for each in app.window.findChildren(PrepareDialog):
        each.reject()


def test_both_maps_have_one_scale_and_outliers_are_marked(app):
    track = np.column_stack([np.arange(9.0), [0, 1, 0, 1, 90, 1, 0, 1, 0]])
    app.open(tv.Dataset.from_arrays([track], times=[np.arange(9)]), "triangles")
    dialog = dialog_on(app, "drop_outliers")
    dialog.change("speed", 5)
    app.settle()
    before, after = dialog.board.plots.values()
    assert before.viewport.y_range == pytest.approx(after.viewport.y_range, abs=1)
    assert [each.points.tolist() for each in before.figure.layers if each.name] == [[[4, 90]]]
    dialog.reject()

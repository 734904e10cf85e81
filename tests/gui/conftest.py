import pytest
from PySide6.QtCore import QEvent, QSettings

from driver import Driver
from trajviz.app import application
from trajviz.widgets import theme
from trajviz.window import Window


@pytest.fixture
def app(qtbot, tmp_path, monkeypatch):
    """A `Driver` on a real window with no data yet. The user's own settings are out of its reach."""
    monkeypatch.setenv("TRAJVIZ_HOME", str(tmp_path / "home"))
    qt = application()
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    window = Window()
    window.resize(1366, 768)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    yield Driver(window)
    window.shut_down()
    qt.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if theme.current() != theme.LIGHT:
        theme.apply("light")
    assert not [widget for widget in qt.topLevelWidgets() if widget.isVisible()], "a window was left open"

"""The main window. It shows before the engine has loaded; the data panel and the views follow."""

import importlib
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QStackedWidget, QTabBar

from trajviz.jobs import Jobs
from trajviz.memory import GuiThreadCollector
from trajviz.menus import standard
from trajviz.menus.files import FileMenu
from trajviz.menus.learn import LearnMenu
from trajviz.state import State
from trajviz.views import VIEWS
from trajviz.widgets.controls import Notice, column, holder, label
from trajviz.widgets.status import Status

if TYPE_CHECKING:
    from trajviz.views.base import View
    from trajviz.widgets.data_panel import DataPanel

_PANEL_WIDTH = 240
_SIZE = QSize(1500, 920)


class Window(QMainWindow):
    def __init__(self, view: str = "map") -> None:
        super().__init__()
        self.jobs, self.state = Jobs(self), State(self)
        self.views: dict[str, View] = {}
        """Those that have been opened."""
        self.data_panel: DataPanel | None = None
        self._loader = self.jobs.slot("Loading the view", upkeep=True)
        self._presenting, self._with_sidebars = False, True
        self._build(view)
        bar = self.menuBar()
        self.menus = {name: bar.addMenu("&" + name) for name in ("File", "Edit", "View", "Learn", "Help")}
        standard.fill_edit(self, self.menus["Edit"])
        standard.fill_view(self, self.menus["View"])
        standard.fill_help(self, self.menus["Help"])
        self.files = FileMenu(self, self.menus["File"])
        self.learn = LearnMenu(self, self.menus["Learn"])
        self.tabs.currentChanged.connect(self._load_view)
        self.jobs.failed.connect(self.notice.say)
        self.jobs.polled.connect(self._explain_emptiness)
        self.state.opened.connect(self._opened)
        self.state.view_requested.connect(self.show_view)
        self.state.message.connect(lambda text: self.status.showMessage(text, 8000))
        self.setAcceptDrops(True)
        self.setWindowTitle("trajviz[*]")
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))

    def _build(self, view: str) -> None:
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setObjectName("views")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for title in VIEWS.values():
            self.tabs.addTab(title)
        self.tabs.setCurrentIndex(list(VIEWS).index(view))
        self.notice = Notice(closable=True)
        self._waiting = label("Loading…", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self._waiting)
        self.centre = column(self.tabs, self.notice, self._stack, spacing=0)
        self.centre.setStretch(2, 1)
        self.split = QSplitter(handleWidth=1)
        self.split.addWidget(holder(self.centre))
        self.setCentralWidget(self.split)
        self.status = Status(self.jobs)
        self.setStatusBar(self.status)

    def show_on_screen(self) -> None:
        """Maximised on a small screen, where a title bar would push the status bar out of sight."""
        room = self.screen().availableSize()
        if room.width() > _SIZE.width() + 20 and room.height() > _SIZE.height() + 60:
            self.show()
        else:
            self.showMaximized()

    @property
    def view_name(self) -> str:
        return list(VIEWS)[self.tabs.currentIndex()]

    @property
    def current_view(self) -> "View | None":
        return self.views.get(self.view_name)

    @property
    def busy(self) -> bool:
        return self.jobs.busy or any(view.busy for view in self.views.values())

    def show_view(self, name: str) -> None:
        self.tabs.setCurrentIndex(list(VIEWS).index(name))

    def view(self, name: str) -> "View":
        """The view, built now if need be. Data must be open."""
        if name not in self.views:
            kind = getattr(importlib.import_module(f"trajviz.views.{name}"), f"{VIEWS[name]}View")
            view = self.views[name] = kind(self.state, self.jobs)
            view.pointer_moved.connect(self.status.position.setText)
            view.sidebar.setVisible(self._with_sidebars)
            self._stack.addWidget(view)
            if name == self.view_name:
                self._load_view()
        return self.views[name]

    def hide_panels(self, hidden: bool) -> None:
        """Leave only the figures, their caption and the player."""
        self._presenting = hidden
        self._show_sidebars(not hidden)
        for part in self.menuBar(), self.tabs, self.status, self.data_panel:
            if part is not None:
                part.setVisible(not hidden)
        for view in self.views.values():
            view.rescale()

    def toggle_sidebars(self) -> None:
        self._show_sidebars(not self._with_sidebars)

    def _show_sidebars(self, shown: bool) -> None:
        self._with_sidebars = shown
        for view in self.views.values():
            view.sidebar.setVisible(shown)

    def _opened(self) -> None:
        self.setWindowTitle(f"{self.state.data.source.name.replace('[*]', '[*][*]')}[*] – trajviz")
        if self.data_panel is None:
            from trajviz.widgets.data_panel import DataPanel

            self.data_panel = DataPanel(self.state, self.jobs)
            self.split.insertWidget(0, self.data_panel)
            self.data_panel.setVisible(not self._presenting)
            self.split.setStretchFactor(1, 1)
            self.split.setSizes([_PANEL_WIDTH, self.width() - _PANEL_WIDTH])
        elif (app := QApplication.instance()) and (collector := app.findChild(GuiThreadCollector)):
            collector.collect_all_soon()
        self._load_view()

    def _load_view(self) -> None:
        name = self.view_name
        self._loader.cancel()
        self._stack.setCurrentWidget(self.views.get(name, self._waiting))
        if name in self.views:
            self.views[name].setFocus()
        elif self.state.is_open:  # its imports can take a second
            module = f"trajviz.views.{name}"
            self._loader.submit(lambda: importlib.import_module(module), lambda _: self.view(name))

    def _explain_emptiness(self) -> None:
        idle = "Open a file or a sample from the File menu, or drop a file here."
        self._waiting.setText("Loading…" if self.jobs.busy else idle)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._presenting:
            self.learn.presentation.trigger()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.files.workspaces.may_close())
        if event.isAccepted():
            self._stop()

    def _stop(self) -> None:
        self.jobs.close()
        self.files.workspaces.recovery.close()

    def shut_down(self) -> None:
        """Close without asking."""
        self._stop()
        self.hide()
        self.deleteLater()

"""The status bar: the pointer's position, and the running job with its progress and Cancel."""

from PySide6.QtWidgets import QProgressBar, QStatusBar

from trajviz.jobs import Jobs
from trajviz.widgets.controls import button, holder, label, row

_WORTH_SHOWING_SECONDS = 0.25


class Status(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(sizeGripEnabled=False)
        self._jobs = jobs
        self.position = label(role="muted")
        self.job = label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(140)
        self.cancel = button("Cancel", "Stop the running job", jobs.cancel_all, "Esc")
        self.cancel.setStyleSheet("padding: 1px 8px")
        self.running = holder(row(self.job, self.progress, self.cancel))
        self.addWidget(self.position, 1)
        self.addPermanentWidget(self.running)
        self.setFixedHeight(26)
        self.running.hide()
        jobs.polled.connect(self._follow)

    def _follow(self) -> None:
        text, share, age = self._jobs.longest_running() or ("", None, 0.0)
        self.running.setVisible(age > _WORTH_SHOWING_SECONDS)
        if age > _WORTH_SHOWING_SECONDS:
            self.job.setText(text)
            self.cancel.setEnabled(self._jobs.can_cancel)
            self.progress.setMaximum(100 if share else 0)
            self.progress.setValue(round(100 * (share or 0)))

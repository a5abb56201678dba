"""Following a run through Snakemake's log, which `calolab run` keeps off the screen."""

import logging
import os
import sys
from collections.abc import Callable, Iterable

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from calolab.commands.running.display import Display
from calolab.commands.running.launch import HIDE_VARIABLE
from calolab.pipeline.plan import Job

NEWS = ("Creating conda environment", NOTHING_TO_BE_DONE_MSG)
ENDINGS = (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR)


class Follower(logging.Handler):
    def __init__(self, nothing_to_do: Callable[[], None]) -> None:
        super().__init__()
        self.nothing_to_do, self.explained = nothing_to_do, False
        self.display: Display | None = None
        self.by_folder: dict[str, Job] = {}
        self.by_number: dict[int, Job] = {}
        self.hides, self.executing = bool(os.environ.pop(HIDE_VARIABLE, "")), False
        self.page_log = ""
        self.held_back: list[str] = []
        """Snakemake's errors, to show if the jobs do not explain the failure themselves."""
        self.screen = next((h for h in logger.handlers if h.name == "DefaultStreamHandler"), None)
        if self.screen and self.hides:
            self.screen.addFilter(self._may_show)
        logger.addHandler(self)

    def begin(self, jobs: Iterable[Job]) -> None:
        self.by_folder = {str(job.folder): job for job in jobs}
        self.display = Display(self.by_folder.values(), alone=self.hides)

    def end(self) -> None:
        if self.display:
            self.display.close()

    def close(self) -> None:
        self.end()
        while self.held_back and not self.explained:
            print(self.held_back.pop(0), file=sys.stderr)
        super().close()

    def _may_show(self, record: logging.LogRecord) -> bool:
        if self.display is None:
            if self.executing:
                return record.levelno > logging.INFO or record.getMessage().startswith(NEWS)
            return not record.getMessage().startswith("Assuming unrestricted shared filesystem")
        if record.levelno >= logging.ERROR and self.screen:
            self.held_back.append(self.screen.format(record))
        elif record.levelno == logging.WARNING:
            self.display.say(record.getMessage())
        return False

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event, number = fields.get("event"), fields.get("jobid", fields.get("job_id"))
        self.executing |= event == LogEvent.WORKFLOW_STARTED
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self.nothing_to_do()
        elif self.display and event == LogEvent.JOB_INFO:
            if "publish" in fields["rule_name"]:
                (self.page_log,) = fields["log"]
            folders = (str(path).rpartition("/")[0] for path in fields["log"])
            for job in filter(None, map(self.by_folder.get, folders)):
                self.by_number[fields["jobid"]] = job
                self.display.started(job)
        elif self.display and number in self.by_number and event in ENDINGS:
            self.display.stopped(self.by_number[number], event == LogEvent.JOB_FINISHED)

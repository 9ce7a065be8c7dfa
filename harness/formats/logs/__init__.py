"""Reads evaluation logs without the tools that write them."""

from audit.logs.log import EvalLog, LogItem
from harness.formats.logs.folder import is_log, read_logs
from harness.formats.logs.format import LogChoice

__all__ = ["EvalLog", "LogChoice", "LogItem", "is_log", "read_logs"]

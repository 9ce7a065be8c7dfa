"""Reads evaluation logs without the tools that write them."""

from harness.formats.logs.folder import is_log, read_logs
from harness.formats.logs.log import EvalLog, LogChoice, LogItem

__all__ = ["EvalLog", "LogChoice", "LogItem", "is_log", "read_logs"]

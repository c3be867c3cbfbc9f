"""Notes the result of each case that unittest runs, as a line of JSON."""

from __future__ import annotations

import json
import os
import traceback
import unittest
from collections.abc import Callable
from typing import Any

REPORT = os.environ["FIXSTACK_UNITTEST_REPORT"]


def note(test: Any, event: str, text: str = "") -> None:
    # A subtest that is skipped has an id of its own.
    name = getattr(test, "test_case", test).id()
    if not isinstance(test, unittest.TestCase) or type(test).__name__ == "_FailedTest":
        # It stands for a module or a class, of which no case has run.
        event = "not-loaded" if event in ("failed", "not-set-up") else "stopped"
    with open(REPORT, "a", encoding="utf-8") as report:
        report.write(json.dumps({"name": name, "event": event, "text": text}) + "\n")


def note_failure(test: Any, error: Any) -> None:
    frames = traceback.extract_tb(error[2])
    is_in_setup = any(frame.name == "_callSetUp" for frame in frames)
    own_frames = [frame for frame in frames if f"{os.sep}unittest{os.sep}" not in frame.filename]
    lines = traceback.format_list(own_frames) + traceback.format_exception_only(error[0], error[1])
    note(test, "not-set-up" if is_in_setup else "failed", "".join(lines))


def watch(method: str, watcher: Callable[..., None]) -> None:
    original = getattr(unittest.TestResult, method)

    def watched(result: unittest.TestResult, *arguments: Any) -> Any:
        watcher(*arguments)
        return original(result, *arguments)

    setattr(unittest.TestResult, method, watched)


def list_cases(suite: Any, result: unittest.TestResult) -> unittest.TestResult:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            list_cases(test, result)
        else:
            note(test, "skipped")
    return result


watch("startTest", lambda test: note(test, "started"))
watch("stopTest", lambda test: note(test, "stopped"))
watch("addSuccess", lambda test: note(test, "passed"))
watch("addFailure", note_failure)
watch("addError", note_failure)
watch("addSubTest", lambda test, _, error: note_failure(test, error) if error else None)
watch("addSkip", lambda test, reason: note(test, "skipped", reason))
watch("addExpectedFailure", lambda test, _: note(test, "skipped"))
watch("addUnexpectedSuccess", lambda test: note(test, "skipped"))

if os.environ["FIXSTACK_UNITTEST_LISTS"]:
    unittest.TestSuite.run = list_cases  # type: ignore[assignment, method-assign]

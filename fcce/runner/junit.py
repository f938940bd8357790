"""A run as JUnit XML. The format has no word for inconclusive, so such a test is skipped."""

from functools import partial
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fcce.runner.results import TestRecord
from fcce.wording import printable

_TAGS = {"failed": "failure", "error": "error", "inconclusive": "skipped", "waived": "skipped"}


def junit_xml(specification: str, tests: list[TestRecord], not_run: list[str], stopped: str | None) -> str:
    verdicts = [test.verdict for test in tests]
    attributes = {
        "name": specification,
        "tests": str(len(tests) + len(not_run)),
        "failures": str(verdicts.count("failed")),
        "errors": str(verdicts.count("error")),
        "time": f"{sum(test.seconds for test in tests):.3f}",
    }
    skipped = str(verdicts.count("inconclusive") + verdicts.count("waived") + len(not_run))
    suite = SubElement(root := Element("testsuites", attributes), "testsuite", attributes, skipped=skipped)
    case = partial(SubElement, suite, "testcase", classname=specification)
    for test in tests:
        element = case(name=printable(test.id), time=f"{test.seconds:.3f}")
        if tag := _TAGS.get(test.verdict):
            SubElement(element, tag, message=printable(test.reason)).text = test.explanation()
    for name in not_run:
        SubElement(
            case(name=printable(name), time="0.000"), "skipped", message=printable(f"not run: {stopped}")
        )
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'

"""A run as JUnit XML. The format has no word for inconclusive, so such a test is skipped."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from fcce.runner.results import RunRecord, printable

_TAGS = {"failed": "failure", "error": "error", "inconclusive": "skipped"}


def junit_xml(run: RunRecord) -> str:
    counts = {
        "tests": len(run.tests) + len(run.not_run),
        "failures": run.failed,
        "errors": run.errors,
        "skipped": run.inconclusive + len(run.not_run),
        "time": f"{sum(test.seconds for test in run.tests):.3f}",
    }
    attributes = {"name": run.specification} | {name: str(value) for name, value in counts.items()}
    suite = SubElement(root := Element("testsuites", attributes), "testsuite", attributes)

    def case(name: str, seconds: float) -> Element:
        return SubElement(
            suite, "testcase", classname=run.specification, name=printable(name), time=f"{seconds:.3f}"
        )

    for test in run.tests:
        element = case(test.id, test.seconds)
        if tag := _TAGS.get(test.verdict):
            SubElement(element, tag, message=printable(test.reason)).text = test.explanation()
    for name in run.not_run:
        SubElement(case(name, 0), "skipped", message=f"not run: {run.stopped}")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'

import pytest

import fcce
from fcce.render.page.sections import PageSection
from tests.browser import CHROMIUM, Browser
from tests.render.samples import ABP, ENDLESS, MARKUP, PAPER, needs_dot, with_markup
from tests.support import CASES, MODELS, SPECS, from_text

TRACES = CASES / "paper_abp.traces"
TREE = "figure:not([hidden])"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(browser, tmp_path):
    """Opens a report, and afterwards checks that it needed nothing else and that no script failed."""
    path = tmp_path / "report.html"

    def show(*arguments, **options):
        fcce.report(*arguments, **options).save(path)
        browser.open(path)
        return browser

    yield show
    assert (browser.errors, browser.requests) == ([], [path.as_uri()])


def status_of(browser, words):
    lines = dict(browser.each(".listing div", "[e.querySelector('code').textContent, e.className]"))
    return next(status for text, status in lines.items() if words in text)


def test_the_table_and_the_source_show_what_the_papers_traces_cover(page):
    browser = page(fcce.load(PAPER), TRACES, ["all-configurations", "all-transitions"])
    rows = browser.each("#coverage .figures tr", "[...e.cells].slice(0, 4).map(c => c.textContent)")
    assert rows[1:] == [["all-configurations", "16", "16", "0"], ["all-transitions", "37", "15", "22"]]
    assert browser.each(".listing code") == PAPER.read_text().splitlines()
    statuses = [
        status_of(browser, words) for words in ("name sendit", "provided u = none", "name retrans", "u: req")
    ]
    assert statuses == ["covered", "partly", "missed", ""]
    tallies = [text.split()[0].split("/") for text in browser.each(".listing small") if "/" in text]
    assert [sum(map(int, column)) for column in zip(*tallies, strict=True)] == [15, 37]


@needs_dot
def test_the_graph_can_be_clicked(page):
    browser = page(fcce.load(PAPER), TRACES)
    assert len(browser.each(f"{TREE} .node.untaken")) == 22
    browser.click('[data-name="c3"]')
    assert browser.each("aside h3") == ["c3"]
    assert {"sendrequest", "tossack (not taken)"} <= set(browser.each("aside td"))
    browser.click('[data-name="c3-2-end"]')
    assert browser.each("aside h3") == browser.each(".chosen", "e.dataset.name") == ["c1"]
    browser.click("aside a")
    assert browser.each("aside h3") == ["c3"]
    browser.click(".tab:nth-child(2)")
    browser.click(f'{TREE} [data-name="c15"]')
    assert browser.each("aside h3") == ["c15"]


@needs_dot
def test_the_graph_can_be_zoomed_and_dragged(page):
    browser = page(fcce.load(PAPER))

    def width():
        return browser.each(f"{TREE} svg", "e.getBoundingClientRect().width")[0]

    before = width()
    browser.click('[aria-label="Zoom in"]')
    assert width() == pytest.approx(before * 4 / 3, rel=0.01)
    place, [left] = browser.centre(TREE), browser.each(TREE, "e.scrollLeft")
    browser.mouse("mouseMoved", **place)
    browser.mouse("mousePressed", button="left", buttons=1, **place)
    place["x"] -= 90
    browser.mouse("mouseMoved", button="left", buttons=1, **place)
    browser.mouse("mouseReleased", button="left", **place)
    assert browser.each(TREE, "e.scrollLeft") == [pytest.approx(left + 90, abs=2)]
    browser.click('[data-zoom="fit"]')
    assert browser.each(TREE, "e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight") == [True]


def test_each_sequence_has_its_chart_and_an_impossible_one_ends_where_it_is_refused(page):
    traces = fcce.Source("typed", "sendit, send, retrans\nsendit, send, goodack\n")
    browser = page(fcce.load(PAPER), traces)
    assert browser.each("#chart .fire") == ["sendit", "send", "retrans"]
    browser.value("{ const s = document.querySelector('select'); s.selectedIndex = 1; s.onchange() }")
    assert browser.each("#chart .fire") == ["sendit", "send"]
    assert "step 3, goodack, cannot fire" in browser.each("#chart-remark")[0]


def test_a_logs_chart_has_its_interactions_and_the_steps_between(page):
    log = ["?u.sendrequest", "!n.datarequest", "!n.datarequest"]
    browser = page(fcce.load(ABP, components=("ab[1]",)), fcce.Source("run.log", "\n".join(log)))
    arrows = browser.each("#chart .send")
    assert [entry[1:] in arrow for entry, arrow in zip(log, arrows, strict=True)] == [True] * 3
    assert browser.each("#chart .fire") == ["send ?sendrequest", "retrans"]


def test_a_quarter_of_a_million_steps_make_a_small_page_that_says_what_it_lacks(page, tmp_path):
    browser = page(fcce.load(ABP))
    assert (tmp_path / "report.html").stat().st_size < 1_500_000
    told = " ".join(browser.each(".omission"))
    assert "of 16,488 configurations" in told
    assert "Charts stop at step" in told
    assert browser.each("#chart .heads text") == ["user[1]", "ab[1]", "network", "ab[2]", "user[2]"]


def test_a_long_sequence_is_charted_whole_in_pages(page):
    specification = fcce.load(MODELS / "counter.stl", constants={"N": 250})
    browser, (first,) = page(specification), fcce.generate(specification)
    targets = browser.each("#chart .margin")[1::2]
    assert len(targets) < len(first.steps)
    while not browser.each('[data-turn="1"]', "e.disabled")[0]:
        browser.click('[data-turn="1"]')
        targets += browser.each("#chart .margin")[1::2]
    assert targets == [f"c{step.target}" for step in first.steps]


@needs_dot
def test_markup_stays_text(page):
    words = "".join(MARKUP[:3])[:70]
    browser = page(fcce.load(fcce.Source("<img src=x>.stl", with_markup(words))))
    browser.click('[data-name="c1"]')
    for place in ("#source", "#findings", "#chart", "aside", f"{TREE} svg"):
        assert words[:40] in browser.each(place)[0]
    assert browser.value("[window.hit, document.images.length, document.scripts.length]") == [None, 0, 4]


def test_without_dot_the_page_has_the_tree_as_text(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    browser = page(fcce.load(PAPER))
    assert "sendit → c1" in browser.each(TREE)[0]
    assert "install graphviz" in browser.each(TREE)[0]
    assert len(browser.each("#chart .fire")) == 53


GATE = """specification gate; default individual queue;
channel c(user, door); by user: knock(times: 0..2);
module m systemactivity; ip p: c(door); end;
body b for m;
  var n: 0..2;
  trans when p.knock provided times > 0 name answer: begin
    if times = 1 then
      n := 1
    else
      n := 2
  end;
end;
modvar it: m;
initialize begin init it with b end;
end."""


def test_a_statement_that_never_ran_is_missed_in_a_transition_that_fired(page):
    browser = page(from_text(GATE), fcce.Source("run.log", "?p.knock(1)"), "all-statements")
    assert [status_of(browser, words) for words in ("n := 1", "n := 2")] == ["covered", "missed"]


def test_a_refused_input_is_charted(page):
    browser = page(from_text(GATE), criteria="bor")
    assert set(browser.each("#chart .fire")) == {"(refused)", "answer"}
    assert "p.knock(0)" in browser.each("#chart .send")


def test_findings_link_to_their_lines(page):
    browser = page(fcce.load(CASES / "failing_steps.stl"))
    browser.click("#findings summary a")
    assert "fails" in browser.each(".listing :target em")[0]


def test_a_search_that_stopped_early_claims_nothing_of_the_rest():
    made = fcce.report(from_text(ENDLESS), criteria="all-declared-transitions")
    assert any("were searched for findings" in omission for omission in made.omissions)
    assert "<td>not decided</td>" in made.html()


def test_a_section_can_be_added():
    made = fcce.report(fcce.load(PAPER))
    made.sections.append(PageSection("analysis", "Once <more>", {"analysis": made.evidence.analysis}))
    assert '<a href="#analysis">Once &lt;more&gt;</a>' in made.html()


def test_the_command_and_its_exit_codes(cli, tmp_path):
    output, impossible = tmp_path / "report.html", tmp_path / "impossible.traces"
    impossible.write_text("sendit, send, goodack")
    result = cli("report", PAPER, TRACES, "-o", output, "--json")
    assert (result.code, result.json["criteria"][0]["covered"]) == (0, 15)
    assert cli("report", PAPER, impossible, "-o", output).code == 1
    assert cli("report", PAPER, impossible, "-o", impossible).code == 2
    assert cli("report", SPECS / "inres.stl", "--max-configurations", 30, "-o", output).code == 3
    assert "Partial:" in output.read_text()

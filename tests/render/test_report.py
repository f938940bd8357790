import shlex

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
    browser.resize(1280, 900)
    browser.prefer("light")
    assert (browser.errors, set(browser.requests) - {"about:blank"}) == ([], {path.as_uri()})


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
    browser.wait_for("location.hash === '#c3' && document.querySelector('aside h3').textContent === 'c3'")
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
    assert "sequences are charted" in told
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
    browser.click('#findings summary a[href^="#line"]')
    assert "fails" in browser.each(".listing :target em")[0]


def test_a_search_that_stopped_early_claims_nothing_of_the_rest():
    made = fcce.report(from_text(ENDLESS, limits=fcce.Limits(100_000)), criteria="all-declared-transitions")
    assert any("were searched for findings" in omission for omission in made.omissions)
    for tile in ("<dt>deadlocks</dt><dd>not decided</dd>", "<dt>configurations</dt><dd>≥ 100,000</dd>"):
        assert tile in made.html()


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


LATE_DEADLOCK = """specification late systemactivity; var x: 0..300000;
initialize begin x := 0 end;
trans provided x < 300000 name tick: begin x := x + 1 end;
end."""


def panel(browser, name):
    browser.wait_for(f"document.querySelector('aside:not([hidden]) h3')?.textContent.startsWith('{name}')")
    return dict(browser.each("aside table:first-of-type tr", "[...e.cells].map(c => c.textContent)"))


def test_a_finding_beyond_what_the_criteria_needed_is_shown_and_can_be_reached(page):
    browser = page(from_text(LATE_DEADLOCK), criteria="all-declared-transitions")
    assert dict(browser.each(".tiles div", "[...e.children].map(c => c.textContent)"))["deadlocks"] == "1"
    for number in (300_000, 299_950):
        browser.click(f'#findings a[href="#c{number}"]')
        assert panel(browser, f"c{number}") == {"x": str(number)}


@pytest.mark.parametrize("timeouts", ["any", "exact"])
def test_every_link_leads_somewhere_and_shows_the_right_contents(page, timeouts):
    specification = fcce.load(
        SPECS / "faulty_handshake.stl", properties=SPECS / "faulty_handshake.properties", timeouts=timeouts
    )
    browser, whole, graph = (
        page(specification),
        fcce.graph(specification),
        fcce.graph(specification.for_tests()),
    )
    assert "deadlocks1" in [each.strip() for each in browser.each(".tiles div")]
    assert all(browser.each("#chart .fire", "e.closest('a')?.getAttribute('href').startsWith('#line-')"))
    assert all(browser.each(".trail tr:has(td)", "e.querySelectorAll('a').length > 1"))
    for target in set(browser.each("a", "e.getAttribute('href').slice(1)")) - {""}:
        if target[1].isdigit():
            browser.value(f"location.hash = '{target}'")
            name, _, search = target.partition("-")
            contents = panel(browser, name)
            assert search == "race" or contents == (whole if search else graph).configuration(int(name[1:]))
            browser.press("Escape")
        else:
            assert browser.value(f"!!document.getElementById('{target}')"), target


def test_suggested_commands_can_be_pasted(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a b.stl").write_text(ABP.read_text())
    monkeypatch.setattr("fcce.render.page.evidence.MOST_STEPS", 500)
    browser = page(fcce.load("a b.stl", queue_bound=1), max_length=100)
    (_, *drawing), (_, *generating) = map(shlex.split, browser.each(".omission code"))
    root = drawing[-1]
    browser.value(f"location.hash = '{root}'")
    assert cli(*drawing, "--json").json["nodes"][0]["contents"] == panel(browser, root)
    steps = dict(browser.each(".tiles div", "[...e.children].map(c => c.textContent)"))["steps"]
    assert f"{steps} steps" in cli(*generating).out
    assert sum(int(each.split()[1]) for each in browser.each("option")) <= 500


@needs_dot
def test_the_graph_works_by_keyboard(page):
    browser = page(fcce.load(PAPER))
    assert set(browser.each(".listing a", "e.tabIndex")) == {-1}
    browser.value("document.querySelector('[data-zoom=fit]').focus()")
    while not browser.value("document.activeElement.dataset.name"):
        browser.press("Tab", 9)
        assert browser.value("!!document.activeElement.closest('figure')")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        browser.press(key)
    assert browser.each("aside:not([hidden]) h3") == ["c2"]
    browser.press("Escape")
    assert (browser.each("aside", "e.hidden"), browser.value("document.activeElement.dataset.name")) == (
        [True],
        "c2",
    )


@needs_dot
def test_zooming_keeps_the_point_and_a_new_panel_starts_at_its_top(page):
    browser = page(fcce.load(PAPER))
    browser.click('[data-zoom="fit"]')
    node = "document.querySelector('[data-name=\"c5\"]').getBoundingClientRect()"
    place = browser.centre('[data-name="c5"]')
    for delta in (-200, -300, 400, 300):
        width = browser.value(f"{node}.width")
        browser.mouse("mouseWheel", deltaX=0, deltaY=delta, modifiers=2, **place)
        browser.wait_for(f"{node}.width !== {width}")
        box = browser.value(f"{node}.toJSON()")
        assert {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2} == pytest.approx(
            place, abs=4
        )
    browser.resize(1280, 300)
    browser.click('[data-name="c5"]')
    assert browser.each("aside", "(e.scrollTop = 50, e.scrollTop)") == [50]
    browser.click('[data-name="c4"]')
    assert browser.each("aside", "e.scrollTop") == [0]


def test_after_back_the_picker_and_the_chart_agree(page):
    browser = page(fcce.load(PAPER), fcce.Source("typed", "sendit\nsendit, send\n"))
    browser.value("{ const s = document.querySelector('select'); s.selectedIndex = 1; s.onchange() }")
    browser.leave_and_come_back()
    assert (browser.each("select", "e.selectedIndex"), browser.each("#chart .fire")) == (
        [1],
        ["sendit", "send"],
    )


HIRING = """specification hiring systemactivity;
module m activity; end; body b for m; end;
modvar v: m; state s0, s1, s2, s3, s4;
initialize to s0 begin end;
trans from s0 to s1 begin end; from s1 to s2 begin init v with b end;
  from s2 to s3 begin release v end; from s3 to s4 begin end;
end."""


def test_a_lifeline_runs_from_init_to_release(page):
    browser = page(from_text(HIRING))
    ends = "[e.getBBox().y, e.getBBox().y + e.getBBox().height]"
    parent, child = sorted(browser.each("#chart .lifeline", ends))
    arrows = browser.each("#chart :is(.init, .release) path:first-child", "e.getBBox().y + 4")
    assert parent[0] < child[0] < child[1] < parent[1]
    assert child == pytest.approx(arrows, abs=1)


@pytest.fixture(scope="module")
def full_report():
    specification = fcce.load(
        SPECS / "faulty_handshake.stl", properties=SPECS / "faulty_handshake.properties"
    )
    traces = fcce.Source("typed", "east.call\n")
    return fcce.report(
        specification,
        traces,
        ["all-branches", "mutation"],
        mutation={"strategy": "SSDL,OLNG,delete-transition"},
    )


def test_survivors_are_marked_and_grouped_by_a_sequence_that_kills_them(full_report, browser, tmp_path):
    full_report.save(tmp_path / "mutants.html")
    browser.open(tmp_path / "mutants.html")
    mutation = full_report.evidence.mutation
    assert f"mutation score{mutation.tally.spelled_score}" in [
        each.strip() for each in browser.each(".tiles div")
    ]
    marked = browser.each(".survivors a", "[e.textContent, e.closest('div').id]")
    assert sorted(marked) == sorted([m.id, f"line-{m.line}"] for m, _ in mutation.having("live", "unknown"))
    groups = browser.each(
        ".group",
        "[e.querySelector('pre').textContent, [...e.querySelectorAll('tr')].map(r => r.id.slice(7))]",
    )
    pasted = fcce.Source("pasted", "\n".join(sequence for sequence, _ in groups))
    again = fcce.mutate(
        mutation.specification, pasted, matrix=True, only=[m.id for m, _ in mutation.having("live")]
    )
    killers = {mutant.id: outcome.killers for mutant, outcome in again.mutants}
    assert [
        name for place, (_, names) in enumerate(groups) for name in names if place not in killers[name]
    ] == []
    assert 1 < len(groups) < len(killers)


_FAINT_TEXT = """(() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => c / 255).map((c) => c < 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => {
    const box = e.getBoundingClientRect(), covers = (o) => o.left <= box.left + 2 && o.right >= box.right - 2 && o.top <= box.top + 4 && o.bottom >= box.bottom - 4;
    for (let shape = e; e instanceof SVGElement && (shape = shape.previousElementSibling); )
      if (shape.tagName !== "text" && getComputedStyle(shape).fill.startsWith("rgb(") && covers(shape.getBoundingClientRect())) return getComputedStyle(shape).fill;
    while (getComputedStyle(e).backgroundColor.startsWith("rgba")) e = e.parentElement;
    return getComputedStyle(e).backgroundColor;
  };
  return [...document.querySelectorAll("body *:not(script, option, noscript, :disabled)")].filter((e) => {
    if (![...e.childNodes].some((node) => node.nodeType === 3 && node.data.trim()) || !e.getClientRects().length) return false;
    const ratio = light(getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"]) / light(behind(e));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((e) => e.outerHTML.slice(0, 100));
})()"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_readable_in_both_themes_and_on_a_phone(full_report, browser, tmp_path, scheme):
    full_report.save(tmp_path / "themes.html")
    browser.prefer(scheme)
    browser.resize(390, 800)
    browser.open(tmp_path / "themes.html")
    browser.value("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert browser.each("body", "parseInt(getComputedStyle(e).backgroundColor.slice(4)) < 50") == [
        scheme == "dark"
    ]
    for tab in range(len(browser.each(".tab"))):
        browser.value(f"document.querySelectorAll('.tab')[{tab}].click()")
        assert browser.value(_FAINT_TEXT) == []
    assert browser.each("html, section", "e.scrollWidth <= e.clientWidth").count(False) == 0
    widths = browser.each("td:has(code)", "[e.textContent.trim().length, e.getBoundingClientRect().width]")
    assert all(width > min(250, 5 * length) for length, width in widths)
    browser.resize(1280, 900)
    browser.prefer("light")

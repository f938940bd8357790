import csv
import os
import runpy
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path

import cloudpickle
import pytest

import fcce
from estelle.support.watch import Watch
from fcce.api.compare import _verdict_within
from fcce.mutation.trial import Finish
from fcce.workers import executors
from fcce.workers.executors import Cluster, Cores
from fcce.workers.worker import Lost, Worker
from tests.support import CASES, SPECS, from_text

SMALL = CASES / "open_points.stl"
SHOP = Path(__file__).with_name("shop.stl")
COUNTS = ("killed", "live", "equivalent", "extending", "unknown")


@pytest.mark.parametrize(
    "arguments",
    [
        [SHOP, "--strategy", "machine,interface,statement"],
        [SPECS / "faulty_handshake.stl", "--strategy", "random:10"],
        [SHOP.with_name("failing.stl")],
        [SPECS / "paper_abp.stl", "--weak", "--strategy", "random:3"],
        [CASES / "sampled_comparisons.stl", "--weak", "--strategy", "ORRN,Cccr"],
        [CASES / "interaction.stl", "--component", "r"],
    ],
    ids=lambda arguments: arguments[0].stem,
)
def test_an_adequate_suite_leaves_no_live_mutant(cli, tmp_path, arguments, brief_proofs):
    suite = tmp_path / "suite.json"
    made = cli("gen", *arguments, "-c", "mutation", "-o", suite, "--json").json["criteria"][0]
    result = cli("mutate", *arguments, suite, "--json").json
    assert result["live"] == made["missed"] == 0
    assert result["killed"] == made["covered"] > 0
    assert result["equivalent"] + result["extending"] == made["infeasible"]
    assert sum(result[name] for name in COUNTS) == result["mutants"] == made["requirements"]


def test_a_weak_suite_leaves_some_and_can_be_extended(cli, tmp_path):
    weak, more, matrix = tmp_path / "weak.traces", tmp_path / "more.json", tmp_path / "kills.csv"
    weak.write_text("doze\naccept\n")
    result = cli("mutate", SMALL, weak, "--fail-under", 100, "--matrix", matrix)
    assert (result.code, "this would kill it" in result.out, "under the mark" in result.err) == (
        1,
        True,
        True,
    )
    heading, *rows = csv.reader(matrix.read_text().splitlines())
    assert len(heading) == 4
    assert all(("1" in row[2:]) == (row[1] == "killed") for row in rows)
    assert {row[1] for row in rows} == {"killed", "live", "equivalent", "extending"}
    cli("gen", SMALL, "-c", "mutation", "-c", "all-states", "--extend", weak, "-o", more)
    assert cli("mutate", SMALL, weak, more, "--fail-under", 100).code == 0
    assert cli("score", SMALL, more, "--json").json["impossible"] == 0


def test_a_suite_with_refusals_is_scored_as_an_object():
    specification = fcce.load(SMALL, inputs="any")
    suite = fcce.generate(specification, "mutation", strategy="drop-guard,change-from,change-when", jobs=1)
    assert any(not step.fired for sequence in suite for step in sequence.steps)
    assert fcce.score(specification, suite).criteria == fcce.score(specification, list(suite)).criteria


def test_strategies_are_compared(cli):
    rows = {
        row["name"]: row for row in cli("mutate", SMALL, "--compare-strategies", "--json").json["strategies"]
    }
    assert list(rows) == [
        "all",
        "random:10",
        "random:20",
        "random:40",
        "selective:5",
        "selective:10",
        "selective:20",
        "restricted",
        "essential",
        "wong",
    ]
    assert rows["all"]["score"] == 100 > min(row["score"] for row in rows.values())
    assert all(row["mutants"] < rows["all"]["mutants"] for name, row in rows.items() if name != "all")


def test_compare_gives_each_suite_the_score_that_mutate_does(cli):
    criteria, specification = ["all-states", "all-transitions"], fcce.load(SMALL)
    compared = cli("compare", SMALL, "-c", ",".join(criteria), "--json").json["criteria"]
    alone = [fcce.mutate(specification, fcce.generate(specification, name), jobs=1) for name in criteria]
    assert [each["mutation"] for each in compared] == [each.tally.data() for each in alone]
    assert alone[0].score != alone[1].score


def test_one_suite_that_leaves_a_mutant_undecided_does_not_count_against_another():
    finish = Finish(verdict="unknown", undecided=[1], difference=["what only the mutant does"])
    assert [_verdict_within(finish, range(n, n + 1)) for n in (0, 1)] == ["extending", "unknown"]


def test_the_report_shows_survivors_as_text(cli, tmp_path):
    page = tmp_path / "page.html"
    cli("report", SMALL, "-c", "mutation", "-c", "all-states", "--strategy", "ORRN", "-o", page)
    assert "provided size &lt;&gt; 0" in page.read_text().partition('id="mutation"')[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--strategy", "esential"], "did you mean essential?"),
        (["--strategy", "random:0"], "from 1 to 100"),
        (["--strategy", "Vprr"], "leaves no mutant"),
        (["--strategy", ""], "no strategy"),
        (["--observe", "a.fr"], "did you mean a.far?"),
        (["--mutant", "ORRN:31"], "there is no mutant"),
        (["--show", "dead"], "not one of"),
        (["--matrix", "kills.csv"], "needs a suite"),
        (["--timeout", "nan"], "--timeout: it must be a number"),
        (["--journal", SMALL], "is an input"),
    ],
)
def test_bad_flags(cli, arguments, message):
    result = cli("mutate", SMALL, *arguments)
    assert (result.code, message in result.err) == (2, True), result.err


def test_an_impossible_sequence_is_refused_and_kills_nothing(cli, tmp_path):
    (tmp_path / "bad.traces").write_text("accept\ndoze accept\n")
    result = cli("mutate", SMALL, tmp_path / "bad.traces")
    assert (result.code, "bad.traces:2" in result.err) == (2, True)


def test_another_file_is_not_taken_for_a_journal(cli, tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert cli("mutate", SMALL, "--journal", tmp_path / "notes").code == 2
    assert (tmp_path / "notes").read_text() == "mine"


RISKY = """specification risky; default individual queue;
channel c(user, me); by user: go; by me: say(n: integer);
module h systemactivity; ip p: c(me); end;
body b for h;
  function echo(n: integer): integer; primitive;
  trans when p.go begin output p.say(echo(1)) end;
  trans when p.go provided false begin output p.say(2 + 3 + 4) end;
end;
modvar i: h; initialize begin init i with b end; end."""


def test_a_mutant_that_hangs_or_crashes_costs_only_itself():
    def echo(n):
        print("this must not disturb the worker")
        if n == 2:
            os._exit(7)
        time.sleep(600 * (n == 3))
        return n

    result = fcce.mutate(from_text(RISKY, primitives={"echo": echo}), strategy="Cccr", timeout=2)
    lost = {result.changed_lines(mutant)[1].partition("echo")[2][:3]: o.reason for mutant, o in result.lost}
    assert lost == {"(2)": "its worker died with exit code 7", "(3)": "it hung, and its worker was stopped"}
    assert (result.tally.unknown, result.tally.live > 0, result.stopped) == (2, True, None)


def test_a_mutant_that_loops_is_killed_by_its_failure():
    text = RISKY.replace("output p.say(echo(1))", "while false do; output p.say(1)")
    specification = from_text(text)
    result = fcce.mutate(specification, fcce.generate(specification), only=["OLNG:6"])
    assert (result.tally.killed, result.lost) == (1, [])


def test_an_interrupted_run_goes_on_from_its_journal(cli, tmp_path):
    journal, mutate = tmp_path / "journal", ["mutate", SHOP, "--strategy", "machine"]
    command = [sys.executable, "-m", "fcce", *mutate, "--journal", journal, "--jobs", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (journal.exists() and journal.read_text().count("\n") > 5):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate()
    assert (process.returncode, "PARTIAL: interrupted" in out) == (3, True)
    with journal.open("a") as file:
        file.write('{"key": "half a li')
    resumed = cli(*mutate, "--journal", journal, "--json").json
    assert resumed == cli(*mutate, "--json").json
    assert len(journal.read_text().splitlines()) == 2 + resumed["mutants"]


def test_a_journal_of_other_settings_is_not_believed(cli, tmp_path):
    arguments = ["mutate", SMALL, "--strategy", "SSDL", "--json", "--jobs", 1]
    strong = cli(*arguments, "--journal", tmp_path / "journal").json
    assert cli(*arguments, "--weak", "--journal", tmp_path / "journal").json["live"] > strong["live"]


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    quiet = {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with (
        pytest.importorskip("dask").config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local, **quiet) as running,
    ):
        assert running.scheduler_address.startswith("tcp://127.0.0.1:")
        yield running.scheduler_address


def test_a_cluster_gives_the_same_result(cli, cluster):
    assert cli("mutate", SMALL, "--json", "--cluster", cluster).json == cli("mutate", SMALL, "--json").json


def test_a_cluster_worker_that_dies_costs_one_item(cluster):
    def work(item):
        if item == 2:
            os.kill(os.getppid(), signal.SIGKILL)
        return item * item

    results = dict(Cluster(cluster).map(work, range(5), 60, Watch()))
    assert isinstance(results.pop(2), Lost)
    assert results == {0: 0, 1: 1, 3: 9, 4: 16}


def test_a_fault_of_ours_is_not_taken_for_a_verdict():
    with pytest.raises(ZeroDivisionError):
        list(Cores(1).map(lambda item: 1 / item, [1, 0], 60, Watch()))


def test_no_score_is_claimed_where_nothing_can_be_killed(cli):
    code, told, _ = cli("mutate", SPECS / "paper_abp.stl", "--strategy", "OLNG", "-j", 1, "--fail-under", 1)
    assert (code, "none can be killed" in told) == (1, True)
    assert "100.0%" not in told


def test_a_worker_frees_what_an_item_left_in_cycles():
    def is_the_last_one_gone(_, earlier=[lambda: None]):  # noqa: B006
        def graph():
            pass

        graph.itself = graph
        gone, earlier[0] = earlier[0]() is None, weakref.ref(graph)
        return gone

    worker = Worker(cloudpickle.dumps(is_the_last_one_gone), 60)
    try:
        assert [worker.call(item) for item in range(3)] == [True] * 3
    finally:
        worker.close()


UNPICKLABLE = "import threading\nLOCK = threading.Lock()\ndef echo(n):\n    with LOCK:\n        return n\n"


def test_primitives_need_not_be_picklable(tmp_path, cluster):
    (tmp_path / "p.py").write_text(UNPICKLABLE)
    tallies = []
    for primitives, where in (tmp_path / "p.py", None), (tmp_path / "p.py", cluster), (None, None):
        specification = from_text(RISKY, primitives=primitives or runpy.run_path(str(tmp_path / "p.py")))
        tallies.append(fcce.mutate(specification, strategy="SSDL", jobs=1, cluster=where).tally)
    assert tallies[0] == tallies[1] == tallies[2]
    assert (tallies[0].live, tallies[0].unknown) == (2, 0)


def test_workers_that_cannot_load_the_primitives_say_why(cli, tmp_path, cluster):
    (tmp_path / "s.stl").write_text(RISKY)
    (tmp_path / "p.py").write_text(
        f"import os\nif os.getpid() != {os.getpid()}: import absent\n{UNPICKLABLE}"
    )
    result = cli("mutate", tmp_path / "s.stl", "--primitives", tmp_path / "p.py", "--cluster", cluster)
    assert (result.code, "cannot load" in result.err, "No module named 'absent'" in result.err) == (
        2,
        True,
        True,
    )


def test_a_cluster_without_workers_says_so(monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 1.5)
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        pytest.importorskip("distributed").LocalCluster(n_workers=0, **local) as empty,
        pytest.raises(fcce.InputError, match="has had no workers"),
    ):
        list(Cluster(empty.scheduler_address).map(abs, [1], 60, Watch()))


def test_mutants_can_be_set_aside(cli):
    every = cli("mutate", SMALL, "--strategy", "SSDL", "--list", "--json").json["results"]
    first, last = every[0], every[-1]
    aside = [each["id"] for each in every if each["id"] == first["id"] or each["line"] == last["line"]]
    result = cli(
        "mutate", SMALL, "--strategy", "SSDL", "--exclude", f"{first['id']},{last['line']}", "--json"
    ).json
    assert result["mutants"] == len(every) - len(aside)
    assert set(aside) <= set(result["excluded"])
    assert [cli("mutate", SMALL, "--exclude", wrong).code for wrong in ("SSDL:9999", "9998-9999")] == [2, 2]


def test_a_swarm_on_a_cluster_finds_the_same(cli, cluster):
    arguments = ["explore", SPECS / "faulty_handshake.stl", "--swarm", 2, "--json"]
    result = cli(*arguments, "--cluster", cluster).json
    assert (result, result["deadlocks"]) == (cli(*arguments).json, 1)

"""Conformance tests, written by `fcce gen --format pytest`.

Name the implementation in the environment, as FCCE_ADAPTER=file.py:Class or FCCE_COMMAND='program args',
or with a fixture `fcce_options` that returns keywords, such as {"adapter": Server, "timeout": 5}.
"""

import pytest

from fcce.runner.fixtures import open_suite


@pytest.fixture(scope="module")
def suite(request):
    yield from open_suite(request, SPECIFICATION, SUITE)


def test_t1(suite):
    suite.check("t1")


SPECIFICATION = (
    '{ A turnstile that opens for a fare of three, and gives change. }\n'
    'specification turnstile;\n'
    'default individual queue;\n'
    '\n'
    'const fare = 3;\n'
    'type worth = 1..2;\n'
    '\n'
    'channel panel(rider, machine);\n'
    '  by rider: coin(value: worth); push;\n'
    '  by machine: unlocked; refund(value: worth); turned; alarm;\n'
    '\n'
    'module gate systemactivity;\n'
    '  ip p: panel(machine);\n'
    'end;\n'
    '\n'
    'body gate_body for gate;\n'
    '  var paid: 0..fare;\n'
    '  state locked, open;\n'
    '  initialize to locked begin paid := 0 end;\n'
    '  trans\n'
    '    from locked\n'
    '      when p.coin\n'
    '        provided paid + value < fare name save: begin paid := paid + value end;\n'
    '        provided otherwise to open\n'
    '          name unlock: begin\n'
    '            output p.unlocked;\n'
    '            if paid + value > fare then output p.refund(paid + value - fare);\n'
    '            paid := 0\n'
    '          end;\n'
    '      when p.push name force: begin output p.alarm end;\n'
    '    from open\n'
    '      when p.coin name give_back: begin output p.refund(value) end;\n'
    '      when p.push to locked name pass: begin output p.turned end;\n'
    'end;\n'
    '\n'
    'modvar g: gate;\n'
    'initialize begin init g with gate_body end;\n'
    'end.\n'
)

SUITE = (
    '{\n'
    ' "version": 1,\n'
    ' "specification": "turnstile",\n'
    ' "digest": "3df7117f0c09fb22",\n'
    ' "settings": {\n'
    '  "constants": {},\n'
    '  "types": {},\n'
    '  "queue_bound": 2,\n'
    '  "max_instances": 4,\n'
    '  "timeouts": "any",\n'
    '  "closed": false,\n'
    '  "components": [],\n'
    '  "domains": {},\n'
    '  "reductions": [],\n'
    '  "k": 2,\n'
    '  "limit": 100000,\n'
    '  "view": [],\n'
    '  "exclude": [],\n'
    '  "per_instance": false,\n'
    '  "granularity": "variable",\n'
    '  "unspecified": "ignore"\n'
    ' },\n'
    ' "open_points": [\n'
    '  "p"\n'
    ' ],\n'
    ' "criteria": [\n'
    '  {\n'
    '   "name": "all-declared-transitions",\n'
    '   "requirements": 5,\n'
    '   "covered": 5,\n'
    '   "missed": 0,\n'
    '   "infeasible": 0,\n'
    '   "unknown": 0,\n'
    '   "excluded": 0,\n'
    '   "notes": [],\n'
    '   "uncovered": []\n'
    '  }\n'
    ' ],\n'
    ' "optimal": true,\n'
    ' "cost": 6,\n'
    ' "lower_bound": 6,\n'
    ' "partial": false,\n'
    ' "caveats": [],\n'
    ' "sequences": [\n'
    '  {"id":"t1","start":0,"steps":[\n'
    '   {"fired":["g.save"],"choices":[],"inputs":[{"point":"p","interaction":"coin","parameters":{"value":1}}],"outputs":[],"target":1},\n'
    '   {"fired":["g.unlock"],"choices":[],"inputs":[{"point":"p","interaction":"coin","parameters":{"value":2}}],"outputs":[{"point":"p","interaction":"unlocked","parameters":{}}],"target":3},\n'
    '   {"fired":["g.give_back"],"choices":[],"inputs":[{"point":"p","interaction":"coin","parameters":{"value":1}}],"outputs":[{"point":"p","interaction":"refund","parameters":{"value":1}}],"target":3},\n'
    '   {"fired":["g.pass"],"choices":[],"inputs":[{"point":"p","interaction":"push","parameters":{}}],"outputs":[{"point":"p","interaction":"turned","parameters":{}}],"target":0},\n'
    '   {"fired":["g.force"],"choices":[],"inputs":[{"point":"p","interaction":"push","parameters":{}}],"outputs":[{"point":"p","interaction":"alarm","parameters":{}}],"target":0}]}\n'
    ' ]\n'
    '}\n'
)

"""What a tester sees: one account for `gen`, `score`, `run`, `mutate`, `regress` and complete suites.

It is ioco's. A tester gives inputs, and observes outputs and silence. Everything else is a hidden step, so
after some observations the specification could be in any of several configurations, and *following* keeps
that set, as the subset construction does. Each rule has one home:

| rule | home |
|---|---|
| Silence is observed before every input and at the end of a test. | `actions` |
| An output that the specification leaves undefined matches anything. | `labels` |
| A cycle of hidden steps is silence only if it cannot be left. | `quiescence` |
| Outputs keep their order at one point, and between points only if the adapter can tell. | `exchange` |

`interface` turns steps into labels. `following` is the search, for named steps, `logs` and live `exchange`s.
`oracle` judges a run as it goes, and `prediction` says what a run against another text would give.
`inclusion` does the same for whole graphs, in compiled code.
"""

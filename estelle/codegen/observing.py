"""Translators that instrument the code for coverage. It still does the same to a configuration."""

from estelle.analysis.code_names import computed_predicates
from estelle.analysis.reach import is_data
from estelle.analysis.regions import Site
from estelle.codegen.expressions import Address
from estelle.codegen.listing import Listing
from estelle.codegen.translator import Translator
from estelle.model import code
from estelle.model.code import Block, Expression, Routine, Statement, Storage, Variable
from estelle.model.machines import Transition
from estelle.runtime import predicates
from estelle.runtime.facts import Began, Observed, Ran, Went
from estelle.runtime.observer import Watched, observer_of, unwatched


def observing(observed: Observed, listing: Listing, is_long: bool) -> Translator:
    return (DataTranslator if Observed.DATA in observed else ControlTranslator)(listing, is_long, observed)


class ControlTranslator(Translator):
    def __init__(self, listing: Listing, is_long: bool, observed: Observed) -> None:
        super().__init__(listing, is_long)
        self.observed = observed
        self.observer = f"{self.refer(observer_of)}(run)"
        self._predicates, self._judging = set[Expression](), set[Expression]()

    def note(self, kind: type, *details: str) -> None:
        self.out.emit(f"{self.observer}.note({self.refer(kind)}(run.instance, {', '.join(details)}))")

    def statement(self, node: Statement) -> None:
        if Observed.STATEMENTS in self.observed and not isinstance(node, code.Compound):
            self.note(Ran, self.refer(node))
        super().statement(node)
        follows = self.observed & (Observed.DATA | Observed.MESSAGES)
        if follows and isinstance(node, code.Release | code.Attach | code.Detach):
            self.out.emit(f"{self.observer}.restructured(run)")

    def outcome(self, node: Statement, outcome: bool | int) -> None:
        if Observed.BRANCHES in self.observed:
            self.note(Went, self.refer(node), repr(outcome))

    def condition(self, node: Expression) -> str:
        if Observed.PREDICATES not in self.observed:
            return super().condition(node)
        return self._judged(node)

    def _computed(self, node: Expression) -> str:
        is_predicate = node in self._predicates and node not in self._judging
        return self._judged(node) if is_predicate else super()._computed(node)

    def _judged(self, node: Expression) -> str:
        self._note_predicates(node)
        self._judging.add(node)
        operands = ", ".join(map(self._operand, predicates.operands(node)))
        self._judging.remove(node)
        return f"{self.observer}.judge(run, {self.refer(node)}, [{operands}])"

    def block(self, block: Block) -> None:
        self._note_predicates(block.statement)
        super().block(block)

    def _note_predicates(self, root: code.Node) -> None:
        if Observed.PREDICATES in self.observed:
            self._predicates.update(computed_predicates(root.walk()))

    def leaves_no_trace(self, condition: Expression) -> bool:
        return False

    def _operand(self, node: Expression) -> str:
        comparison = predicates.as_comparison(node)
        value = ", ".join(map(self.value, [comparison.left, comparison.right] if comparison else [node]))
        return f"(lambda: ({value}), {predicates.is_harmless(node)})"

    def _estelle(self, node: Statement) -> str:
        if not (isinstance(node, code.Output) and Observed.MESSAGES in self.observed):
            return super()._estelle(node)
        pairs = zip(node.arguments, node.interaction.parameters.fields, strict=True)
        arguments = ", ".join(f"lambda: {self.flattened([value], [field.type])}" for value, field in pairs)
        return f"{self.observer}.output(run, {self.refer(node)}, {self.port(node.point)}, [{arguments}])"


class DataTranslator(ControlTranslator):
    """Every variable is reached through a Watched, which knows the site that uses it."""

    def __init__(self, listing: Listing, is_long: bool, observed: Observed) -> None:
        super().__init__(listing, is_long, observed)
        self._site: Site | None = None
        self._base = "0"
        """The generated variable that counts the sources of the running block's callers."""
        self._inner: set[Expression] = set()

    def transition(self, transition: Transition) -> dict[str, str]:
        self._site = transition
        names = super().transition(transition)
        self._site = None
        return names

    def _receive(self, transition: Transition) -> None:
        if when := transition.when:
            memories = ", ".join(map(self.local, when.parameters))
            self.out.emit(f"{self.observer}.receive({self.refer(when.parameters)}, [{memories}])")

    def guard(self, transition: Transition) -> None:
        self._receive(transition)
        with self.out.outlined() as call:
            super().guard(transition)
        self.out.emit(f"return {self.observer}.guard({self.refer(transition)}, lambda: {call})")

    def block(self, block: Block) -> None:
        if isinstance(self._site, Transition) and block is self._site.block:
            self._receive(self._site)
            self.note(Began, self.refer(self._site))
        outer, self._base = self._base, self.out.fresh("base")
        self.out.emit(f"{self._base} = len({self.observer}.sources)")
        super().block(block)
        self._drop_sources()
        self._base = outer

    def _drop_sources(self) -> None:
        self.out.emit(f"del {self.observer}.sources[{self._base}:]")

    def statement(self, node: Statement) -> None:
        outer, self._site = self._site, node
        self._drop_sources()
        super().statement(node)
        self._drop_sources()
        if isinstance(node, code.For):
            self._site = None
            self.assign(node.control, "None")
        self._site = outer

    def condition(self, node: Expression) -> str:
        outer, self._site = self._site, node
        test = super().condition(node)
        self._site = outer
        return f"{self.observer}.decide({self.refer(node)}, lambda: {test})"

    def address(self, node: Expression) -> Address:
        if isinstance(node, code.Element | code.FieldOf):
            self._inner.add(node.array if isinstance(node, code.Element) else node.record)
        if isinstance(node, code.Dereference):
            pointer = f"{self.value(node.pointer)}, {self.refer(node.pointer)}"
            address = Address(f"{self.observer}.follow(run, {pointer}, {self.refer(node.type)})")
        else:
            address = super().address(node)
        if isinstance(node, code.Name) and node.variable.storage is Storage.REFERENCE:
            address = address._replace(memory=f"{self.refer(unwatched)}({address.memory})")
        return (
            address if node in self._inner or not is_data(node.type) else self._watched(address, self._site)
        )

    def _watched(self, address: Address, site: Site | None) -> Address:
        arguments = f"run, {address.memory}, {self.refer(site)}, {self._base}"
        return address._replace(memory=f"{self.refer(Watched)}({arguments})")

    def result(self, variable: Variable) -> str:
        address = Address(f"{self.refer(Watched)}(run, {self.local(variable)}, None, 0)")
        return self.load(address, variable.type)

    def _argument(self, argument: Expression, formal: Variable | Routine) -> str:
        text = super()._argument(argument, formal)
        if isinstance(formal, Variable) and formal.storage is Storage.LOCAL:
            return f"{self.observer}.passed(len({self.observer}.sources), {text})"
        return text

"""A whole sampler, with its own adaptation: `run(oracle, start, key)` for one chain.

In JAX, `run` warms up and returns `(step, state)`, as BlackJAX has them. It is traced once for all chains.
With any other library it is a generator, which takes a NumPy `Generator` for its key and yields its draws.
Either way a draw costs one call at least, so a sampler that never calls the oracle still runs out. A loop
that calls the oracle is ended when the budget is spent, but one that never calls it cannot be stopped.

A generator may use JAX too. Under its own `jax.jit`, each call is then counted on the host, which is slow.
"""

import contextlib
import copy
import functools
import inspect
import itertools
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.extend.core import ClosedJaxpr

from langevin_bench.core.compilation import briefly_compiled
from langevin_bench.core.errors import InputError
from langevin_bench.sampling.budgeted import Block, BudgetedChains, room_for
from langevin_bench.sampling.keys import key_of
from langevin_bench.sampling.metering import GRADIENT, VALUE, Kind, Meter, counted, run_counted, tick
from langevin_bench.targets import Energy, Target

_FORMS = (
    "A sampler in JAX returns (step, state), where step(key, state) gives (state, info) and the state has a "
    "`position`. One in NumPy yields its draws."
)


class _BudgetSpent(BaseException):
    """It stops a generator, and a user's `except Exception` does not catch it."""


class Oracle:
    """All that a whole sampler may know of the target. Each function takes points (..., dim), and is counted.

    `dim` is the dimension, and `budget` the calls that one chain may spend. JAX can trace and differentiate
    the functions. For a NumPy point, they give NumPy results.
    """

    def __init__(self, energy: Energy, dim: int, budget: int) -> None:
        self._energy, self.dim, self.budget = energy, dim, budget
        self._meter: Meter | None = None
        # With the energy compiled in, since to pass it would take longer than most calls.
        self._compiled = functools.cache(lambda function: jax.jit(functools.partial(function, energy)))

    def _metered_by(self, meter: Meter) -> "Oracle":
        twin = copy.copy(self)
        twin._meter = meter
        return twin

    def value(self, x: Any) -> Any:
        """The potential U."""
        return self._call(_value, VALUE, x)

    def log_density(self, x: Any) -> Any:
        """-U, as BlackJAX takes it."""
        return -self.value(x)

    def gradient(self, x: Any) -> Any:
        """The gradient of U, or at a kink a subgradient."""
        return self._call(_gradient, GRADIENT, x)

    def smooth_gradient(self, x: Any) -> Any:
        """The gradient of U without its penalty."""
        return self._call(_smooth_gradient, GRADIENT, x)

    def prox(self, x: Any, scale: Any) -> Any:
        """The prox of the penalty. It comes with a call, and so is free."""
        return self._call(_prox, (0, 0), x, scale)

    def _call(self, function: Callable[..., Array], kind: Kind, x: Any, *rest: Any) -> Any:
        if np.shape(x)[-1:] != (self.dim,):
            raise ValueError(f"the oracle takes points of shape (..., {self.dim}), not {np.shape(x)}")
        if self._meter is None or isinstance(x, Array):
            answer: Any = function(self._energy, tick(jnp.asarray(x, float), kind, self._meter), *rest)
        else:
            answer = np.array(self._compiled(function)(self._meter.add(np.asarray(x, float), kind), *rest))[
                ()
            ]
        if self._meter is not None and self._meter.counts.max() > self.budget:
            raise _BudgetSpent
        return answer


def _value(energy: Energy, x: Array) -> Array:
    return jnp.vectorize(energy.value, signature="(d)->()")(x)


def _gradient(energy: Energy, x: Array) -> Array:
    return jnp.vectorize(energy.subgradient, signature="(d)->(d)")(x)


def _smooth_gradient(energy: Energy, x: Array) -> Array:
    return jnp.vectorize(energy.smooth.gradient, signature="(d)->(d)")(x)


def _prox(energy: Energy, x: Array, scale: Any) -> Array:
    return jnp.vectorize(lambda y: energy.prox(y, scale), signature="(d)->(d)")(x)


def start_sampler(
    run: Callable[..., Any], target: Target, starts: np.ndarray, seeds: Sequence[int], budget: int
) -> BudgetedChains:
    """A chain of `run` from each of the `starts`, (chain, dim). One in JAX has then made its warm-up."""
    return (_Yielding if inspect.isgeneratorfunction(run) else _Traced)(run, target, starts, seeds, budget)


class _Draw(NamedTuple):
    point: np.ndarray
    spent: int
    delivered: int


class _Yielding:
    """A generator for each chain. No draw is delivered before all the calls up to its `yield` are paid.

    The calls before the first `yield`, less one for each of its draws, are the warm-up.
    """

    thins = False

    def __init__(
        self, run: Callable[..., Any], target: Target, starts: np.ndarray, seeds: Sequence[int], budget: int
    ) -> None:
        self._run, self._dim, self._budget = run, target.dim, budget
        self.spent, self.room = np.zeros(len(starts)), room_for(*starts.shape)
        oracle = Oracle(target.energy, target.dim, budget)
        self._chains: list[Iterator[_Draw]] = []
        for index, (x, seed) in enumerate(zip(starts, seeds, strict=True)):
            draws = self._draws(oracle, x.copy(), np.random.default_rng([seed, *b"sampler"]))
            first = list(itertools.islice(draws, 1))
            self.spent[index] = first[0].spent - 1 if first else budget
            self._chains.append(itertools.chain(first, draws))

    def _draws(self, oracle: Oracle, x: np.ndarray, rng: Any) -> Iterator[_Draw]:
        meter, spent, seen = Meter(), 0, 0
        with contextlib.suppress(_BudgetSpent), _blaming(self._run):
            for given in self._run(oracle._metered_by(meter), x, rng):
                if (points := np.array(given, float, ndmin=2)).shape[1:] != (self._dim,):
                    raise ValueError(
                        f"it must yield shape ({self._dim},) or (n, {self._dim}), not {points.shape}"
                    )
                calls = int(meter.counts.max())
                paid, seen = spent + calls - seen, calls
                spent += max(paid - spent, len(points), 1)
                for turn, point in enumerate(points, spent - len(points) + 1):
                    yield _Draw(point, turn, max(turn, paid))
                if spent >= self._budget:
                    return

    def advance(self, draws: int, thin: int, budget: float) -> Block:
        shape = draws, len(self._chains)
        points, weights = np.zeros((*shape, self._dim)), np.zeros(shape)
        spent, delivered = np.full((2, *shape), float(budget))
        for index, chain in enumerate(self._chains):
            for row, draw in enumerate(itertools.islice(chain, draws)):
                points[row, index], spent[row, index], delivered[row, index] = draw
                weights[row, index] = 1
        self.spent = spent[-1]
        return Block(points, weights, spent, delivered)


class _Traced:
    """Two compiled programs for all chains: the warm-up, and a loop over the step that it returned."""

    thins = True

    def __init__(
        self, run: Callable[..., Any], target: Target, starts: np.ndarray, seeds: Sequence[int], budget: int
    ) -> None:
        self.room, self._dim, self._budget = room_for(*starts.shape), target.dim, budget

        def warm_up(start: Array, seed: Array) -> Any:
            first, rest = jax.random.split(key_of(seed))
            oracle = Oracle(target.energy, target.dim, budget)
            (fixed, state), counts = counted(lambda: self._split(run(oracle, start, first), rest), budget)
            return fixed, (state, rest, counts.max())

        with _blaming(run):
            self._fixed, self._carry = briefly_compiled(_one_by_one(warm_up))(
                starts, np.array(seeds, np.uint32)
            )
            self._loop = briefly_compiled(_one_by_one(self._draws))
        self.spent = np.asarray(self._carry[-1], float)

    def _split(self, returned: Any, key: Array) -> tuple[list[Any], list[Any]]:
        """Keep the step as a program. What it closes over, such as a tuned step size, is returned as data."""
        if not (isinstance(returned, tuple) and len(returned) == 2 and callable(returned[0])):
            raise TypeError(f"it returned a {type(returned).__name__}. {_FORMS}")
        layout: Any
        step, (leaves, layout) = returned[0], jax.tree.flatten(returned[1])
        leaves = [jnp.asarray(leaf) for leaf in leaves]

        def flat_step(key: Array, *leaves: Array) -> list[Array]:
            state, _ = step(key, jax.tree.unflatten(layout, leaves))
            position = jnp.asarray(getattr(state, "position", state), float)
            if position.shape != (self._dim,) or layout != jax.tree.structure(state):
                raise TypeError(f"its step must keep the state's structure, with a position ({self._dim},)")
            return [
                position,
                *map(lambda new, old: jnp.astype(new, old.dtype), jax.tree.leaves(state), leaves),
            ]

        program = jax.make_jaxpr(flat_step)(key, *leaves)
        self._step = program.jaxpr
        self._constants = [None if isinstance(c, jax.core.Tracer) else c for c in program.consts]
        return [c for c in program.consts if isinstance(c, jax.core.Tracer)], leaves

    def _draws(self, fixed: list[Any], carry: Any, draws: Array, thin: Array, budget: Array) -> Any:
        own = iter(fixed)
        program = ClosedJaxpr(self._step, [next(own) if c is None else c for c in self._constants])

        def body(k: Array, loop: Any) -> Any:
            def step(carry: Any) -> Any:
                state, key, spent = carry
                key, fresh = jax.random.split(key)
                (position, *state), counts = run_counted(program, [fresh, *state], most=self._budget)
                return (state, key, spent + jnp.maximum(counts.max(), 1)), position

            def rest(carry: Any) -> Any:
                return (*carry[:2], carry[2] + 1), jnp.zeros(self._dim)

            carry, points, spent = loop
            carry, position = lax.cond(carry[2] < budget, step, rest, carry)
            put = functools.partial(lax.dynamic_update_index_in_dim, index=lax.div(k, thin), axis=0)
            return carry, put(points, position), put(spent, carry[2])

        blank = jnp.zeros((self.room, self._dim)), jnp.zeros(self.room, int)
        return lax.fori_loop(0, draws * thin, body, (carry, *blank))

    def advance(self, draws: int, thin: int, budget: float) -> Block:
        self._carry, *recorded = self._loop(self._fixed, self._carry, draws, thin, float(budget))
        points, spent = (np.asarray(part).swapaxes(0, 1)[:draws] for part in recorded)
        self.spent = spent[-1].astype(float)
        return Block(points, np.ones(spent.shape), spent)


def _one_by_one(function: Callable[..., Any]) -> Callable[..., Any]:
    """Over the rows of its first two arguments. Under `vmap`, each chain would wait for the longest loop."""
    return lambda first, second, *shared: lax.map(lambda own: function(*own, *shared), (first, second))


@contextlib.contextmanager
def _blaming(run: Callable[..., Any]) -> Iterator[None]:
    """Turn an exception in a sampler's code into a few lines that say where it was raised."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # A user's sampler may raise anything.
        run = getattr(run, "func", run)
        file = inspect.getsourcefile(run) if inspect.isfunction(run) else None
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
        ]
        where = f" in {file}, line {lines[-1]}" if lines else ""
        cause, hint = (
            str(error).partition("\n")[0],
            f"\n{_FORMS}" * isinstance(error, jax.errors.JAXTypeError),
        )
        name = getattr(run, "__name__", type(run).__name__)
        raise InputError(
            f"The sampler {name} failed{where}: {type(error).__name__}: {cause}{hint}"
        ) from error

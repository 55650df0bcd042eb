"""What finite-amp and finite-descent share: parameters, the loop over seeds, and plots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import comb
from typing import TYPE_CHECKING, NamedTuple

from spikescape.plugins import (
    Axis,
    Context,
    File,
    Flag,
    Integer,
    Line,
    Output,
    ParameterError,
    Params,
    Plot,
    Real,
    Rule,
    SolverError,
)
from spikescape.plugins.contract import Arrays
from spikescape.plugins.model import MODEL, check_model, model_of, overlap, strengths

if TYPE_CHECKING:
    from spikescape.solvers.finite.experiment import Experiment, Method
    from spikescape.solvers.finite.runs import Run

DEFAULT_N = 200  # at p = 3; other orders get the N that costs as much
MOST_RECORDED = 10_000_000  # steps, over all seeds

START = (
    *MODEL,
    Integer("n", None, "Dimension N. Unset: that of the data, or 200 (less for p > 3).", low=2),
    overlap(None, "Overlap of the start with the signal. Unset: a random start."),
    Integer("seed", 0, "Seed of the instance, the start and the thermal noise.", low=0),
    Integer("seeds", 1, "How many seeds to average over, from seed upwards.", low=1, high=10_000),
)
EXTRAS = (
    Integer("eigenvalues", 0, "How many of the end point's lowest Hessian eigenvalues.", low=0),
    File("data", None, "NPZ file with your own Y, T or both, and optionally the signal."),
    Flag("keep_instance", False, "Add the instance to the result, to export it as a data file."),
)
KEY_RESULTS = ("m_final", "loss_final", "converged")

CURVES = {
    "m": ("overlap", "Overlap with the signal", Axis("m")),
    "loss": ("loss", "Loss per site", Axis("L/N")),
    "gradient_norm": ("gradient", "Gradient along the sphere", Axis("|∇L|/√N", log=True)),
    "mse": ("error", "Mean squared error", Axis("MSE")),
}


class Clock(NamedTuple):
    """How a solver names its time: the array, and the summary key of its last value."""

    array: str
    final: str
    kind: type[int] | type[float]


def temperature(help: str) -> Real:
    return Real("temperature", 0.0, help, low=1e-9, high=1e6, zero=True)


def tolerance(default: float, help: str) -> Real:
    return Real("tol", default, help, low=1e-10, high=1e-2, log=True)


def check(params: Params, steps: str) -> None:
    """`steps` names the parameter that bounds the length of a run's curves."""
    check_model(params)
    top = max(order for order, strength in strengths(params).items() if strength)
    if not params["data"] and (params["n"] or top) < top:
        raise ParameterError("n", f"takes at least the order of the tensor, {top}")
    if params["keep_instance"] and (params["data"] or params["seeds"] > 1):
        raise ParameterError("keep_instance", "takes one generated instance: seeds=1 and no data")
    if params["seeds"] * params[steps] > MOST_RECORDED:
        raise ParameterError("seeds", f"times {steps} may be at most {MOST_RECORDED:,}")


def solve(
    params: Params, context: Context, clock: Clock, method_of: Callable[[Experiment], Method]
) -> Output:
    from spikescape.solvers.finite.errors import BadInput, Breakdown

    try:
        n = None if params["data"] else _size_to_generate(params)
        from spikescape.solvers.jit import announce_compilation  # a refusal needs no numba

        with announce_compilation(lambda message: context.report(None, message)):
            experiment = _experiment(params, context, n)
            return _run_seeds(params, context, clock, experiment, method_of(experiment))
    except BadInput as error:
        raise ParameterError(error.field, error.problem) from None
    except Breakdown as error:
        raise SolverError(str(error)) from None


def _size_to_generate(params: Params) -> int:
    from spikescape.plugins.validation import MAX_ARRAY_BYTES
    from spikescape.solvers.finite.room import instance_bytes, require_room

    orders = [order for order, _ in model_of(params).channels]
    top, cost = orders[-1], 3 * comb(DEFAULT_N, 3)
    n: int = params["n"] or max(n for n in range(DEFAULT_N + 1) if top * comb(n, top) <= cost)
    require_room(n, orders, hessian=params["eigenvalues"] > 0)
    if params["keep_instance"] and instance_bytes(n, orders) > 0.99 * MAX_ARRAY_BYTES:
        limit = f"{MAX_ARRAY_BYTES >> 30} GiB"
        raise ParameterError("keep_instance", f"a result holds at most {limit}; lower n")
    return n


def _experiment(params: Params, context: Context, n: int | None) -> Experiment:
    """On generated instances of size n, or else on the user's data."""
    from spikescape.solvers.finite.data import read_instance
    from spikescape.solvers.finite.experiment import Experiment

    settings = {name: params[name] for name in ("m0", "temperature", "tol", "eigenvalues")}
    if n is not None:
        return Experiment(model_of(params), n, None, **settings)
    context.report(None, "reading the data")
    data = read_instance(params["data"], strengths(params), params["p"], params["eigenvalues"] > 0)
    if params["n"] not in (None, data.n):
        raise ParameterError("n", f"the data has N = {data.n}, not {params['n']}; leave n unset")
    if data.signal is None and params["m0"] is not None:
        raise ParameterError("m0", "needs an array signal in the data; leave m0 unset")
    return Experiment(data.model, data.n, data, **settings)


def _run_seeds(
    params: Params, context: Context, clock: Clock, experiment: Experiment, method: Method
) -> Output:
    from spikescape.solvers.finite.data import exported

    runs: list[Run] = []
    kept: Arrays = {}
    seeds = params["seeds"]

    def report(run: Run) -> None:
        values = (
            f"{clock.array if name == 'time' else name} {history[-1]:.4g}"
            for name, history in run.history.items()
            if name != "q"
        )
        context.report(
            (len(runs) + run.progress) / seeds,
            f"seed {len(runs) + 1} of {seeds}: " * (seeds > 1) + ", ".join(values),
            lambda: _output(runs or [run], clock, experiment, method),
        )

    if (m0 := experiment.theory_start(runs)) is not None:
        method.theory(m0)  # now, or the first partial curves would wait for it to compile
    for seed in range(params["seed"], params["seed"] + seeds):
        context.report(len(runs) / seeds, "preparing the instance")
        instance = experiment.instance(seed)
        runs.append(experiment.run(method, instance, seed, report))
        if params["keep_instance"]:
            kept = exported(instance, params["p"])
        del instance  # or two would be in memory at once
    output = _output(runs, clock, experiment, method)
    return replace(output, arrays={**output.arrays, **kept})


def _output(runs: Sequence[Run], clock: Clock, experiment: Experiment, method: Method) -> Output:
    from spikescape.solvers.finite.ensemble import arrays_of, summary_of

    m0 = experiment.theory_start(runs)
    arrays = arrays_of(runs, clock.array, {} if m0 is None else method.theory(m0))
    summary = summary_of(runs, arrays)
    summary |= {clock.final: clock.kind(arrays[clock.array][-1]), "n": experiment.n}
    label = f"N = {experiment.n}" + f", {len(runs)} seeds" * (len(runs) > 1)
    sign = "−" if m0 and m0 < 0 else ""
    theory = "N → ∞" + f", from m0 = {sign}1/√N" * (experiment.m0 is None)
    return Output(summary, arrays, _plots(arrays, clock.array, label, theory))


def _plots(arrays: Arrays, time: str, label: str, theory: str) -> list[Plot]:
    def spread(name: str) -> str | None:
        return f"{name}_spread" if f"{name}_spread" in arrays else None

    plots = []
    for curve, (name, title, axis) in CURVES.items():
        if curve in arrays:
            lines = [Line(time, curve, label, spread=None if axis.log else spread(curve))]
            if f"{curve}_theory" in arrays:
                lines.append(Line(time, f"{curve}_theory", theory, "dashed"))
            plots.append(Plot(name, title, Axis(time), axis, tuple(lines)))
    if "hessian" in arrays:
        points = Line("hessian_rank", "hessian", label, "points", spread=spread("hessian"))
        title, layers = "Lowest eigenvalues of the Hessian", (points, Rule("y", 0.0))
        plots.append(Plot("hessian", title, Axis("rank"), Axis("eigenvalue"), layers))
    return plots

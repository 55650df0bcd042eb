"""`gradient-flow`: equations (22–24)."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from spikescape.plugins import (
    Axis,
    Context,
    Flag,
    Line,
    Output,
    ParameterError,
    Params,
    Plot,
    Real,
    Reals,
    Rule,
    Scalar,
    Solver,
    SolverError,
    hookimpl,
)
from spikescape.plugins.model import MODEL, check_model, model_of, overlap
from spikescape.plugins.parameters import number_text

if TYPE_CHECKING:
    from spikescape.solvers.flow import Flow
    from spikescape.solvers.model import Floats

T_MAX = Real("t_max", 1000.0, "Time to integrate to.", low=1e-9, high=1e12, log=True)
TOL = Real("tol", 1e-7, "Roughly the error of the output.", low=1e-10, high=1e-2, log=True)
PARAMETERS = (
    *MODEL,
    overlap(1e-10, "Overlap with the signal at the start."),
    T_MAX,
    TOL,
    Reals(
        "waiting_times",
        [],
        "Times t_w for C(t, t_w) and the integrated response, which add the aging plots.",
        low=1e-6,
        high=1e12,
        most=20,
    ),
    Flag("stop_at_escape", False, "End the run at t_c."),
)


def check(params: Params) -> None:
    check_model(params)
    if any(t_w >= params["t_max"] for t_w in params["waiting_times"]):
        raise ParameterError("waiting_times", f"takes times below t_max = {params['t_max']:g}")


def prepare_kernels(context: Context) -> None:
    """Load them before any flow starts, so that a compilation shows as such."""
    from spikescape.solvers.flow import load_kernels
    from spikescape.solvers.jit import announce_compilation

    with announce_compilation(partial(context.report, None)):
        load_kernels()


def solve(params: Params, context: Context) -> Output:
    from spikescape.solvers.flow import FlowFailure, integrate

    def on_step(flow: Flow) -> None:
        t = flow.t_final
        context.report(t / flow.t_max, f"t = {t:.4g}", partial(output, flow))
        context.save_checkpoint(flow.checkpoint, reached=t)

    prepare_kernels(context)
    try:
        flow = integrate(
            model_of(params),
            params["m0"],
            params["t_max"],
            params["tol"],
            waiting_times=sorted(set(params["waiting_times"])),
            stop_at_escape=params["stop_at_escape"],
            on_step=on_step,
            resume=context.load_checkpoint(),
        )
    except FlowFailure as failure:
        if (known := failure.flow) is not None:
            context.save_checkpoint(known.checkpoint, reached=known.t_final, final=True)
        raise SolverError(str(failure), output(known) if known else None) from None
    context.save_checkpoint(flow.checkpoint, reached=flow.t_final, final=True)
    return output(flow)


def output(flow: Flow) -> Output:
    sample = flow.sample()
    arrays = {name: getattr(sample, name) for name in ("t", "m", "mu", "energy", "c_t0")}
    summary: dict[str, Scalar] = {f"{name}_final": float(a[-1]) for name, a in arrays.items()}
    summary |= {"t_c": flow.t_c, "m_star": flow.m_star, "nodes": flow.stepper.nodes}

    time = Axis("t", log=True)
    marks = [Rule("y", flow.m_star, "m*", "dotted", "grey")] if flow.m_star else []
    marks += [Rule("x", flow.t_c, "t_c", "dashed", "grey")] if flow.t_c else []
    plots = [
        Plot("overlap", "Overlap with the signal", time, Axis("m"), (Line("t", "m"), *marks)),
        Plot("energy", "Energy", time, Axis("E"), (Line("t", "energy"),)),
        Plot("mu", "Lagrange multiplier", time, Axis("μ"), (Line("t", "mu"),)),
        Plot("memory", "Correlation with the start", time, Axis("C(t, 0)"), (Line("t", "c_t0"),)),
    ]
    if sample.m.all():
        arrays["growth_exponent"] = sample.t * sample.m_rate / sample.m
        line = Line("t", "growth_exponent")
        plots.append(
            Plot("growth", "Local growth exponent", time, Axis("d ln m / d ln t"), (line,))
        )
    else:  # no overlap to look at
        plots.append(plots.pop(0))

    aging, response = [], []
    waiting_times: Floats = flow.stepper.curves.waiting_times
    for t_w, c, chi in zip(waiting_times, sample.c_tw, sample.chi_tw, strict=True):
        if t_w < flow.t_final:
            name, later = f"tw{number_text(t_w)}", sample.t >= t_w
            curves = {"t": sample.t, "ratio": sample.t / t_w, "c": c, "chi": chi}
            arrays |= {f"{key}_{name}": curve[later] for key, curve in curves.items()}
            aging.append(Line(f"ratio_{name}", f"c_{name}", f"t_w = {t_w:g}"))
            response.append(Line(f"c_{name}", f"chi_{name}", f"t_w = {t_w:g}"))
    if aging:
        c_axis, title = Axis("C(t, t_w)"), "Integrated response against correlation"
        plots.append(Plot("aging", "Aging", Axis("t / t_w", log=True), c_axis, tuple(aging)))
        plots.append(Plot("response", title, c_axis, Axis("χ(t, t_w)"), tuple(response)))
    return Output(summary, arrays, plots)


@hookimpl
def spikescape_solvers() -> list[Solver]:
    return [
        Solver(
            "gradient-flow",
            "1",
            "Gradient flow at N → ∞: overlap, energy, convergence time and aging.",
            PARAMETERS,
            solve,
            key_results=("t_c", "m_final", "energy_final"),
            check=check,
            extends=("t_max", "stop_at_escape"),
        )
    ]

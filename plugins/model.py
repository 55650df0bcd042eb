"""The model's parameters, the same in every solver."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from spikescape.plugins.parameters import (
    MAX_ORDER,
    Channels,
    Integer,
    ParameterError,
    Params,
    Real,
    Reciprocal,
    variance,
)

if TYPE_CHECKING:
    from spikescape.solvers.model import Model

P = Integer("p", 3, "Order of the tensor.", low=3, high=MAX_ORDER)
DELTAP = variance("deltap", 1.0, "Noise variance Δp of the tensor; inf switches it off.")
INV_DELTA2 = Real(
    "inv_delta2",
    2.7,
    "Signal-to-noise ratio 1/Δ2 of the matrix; 0 switches it off.",
    low=1e-9,
    high=1e6,
    zero=True,
)
DELTA2 = Reciprocal(
    **vars(variance("delta2", None, "Noise variance Δ2 of the matrix, in place of inv_delta2.")),
    of="inv_delta2",
)
CHANNELS = Channels("channels", {}, "Further orders and their noise variances.")

MODEL = (P, DELTAP, INV_DELTA2, DELTA2, CHANNELS)
MODEL_WITH_OPTIONAL_MATRIX = (P, DELTAP, replace(INV_DELTA2, default=None), DELTA2, CHANNELS)


def overlap(default: float | None, help: str) -> Real:
    """The parameter `m0`, an overlap with the signal."""
    return Real("m0", default, help, low=-1, high=1, smallest=1e-100, log=True)


def check_channels(params: Params) -> None:
    for order, field in ((2, "delta2"), (params["p"], "deltap")):
        if str(order) in params["channels"]:
            raise ParameterError(
                "channels", f"takes further orders only; {field} sets order {order}"
            )


def check_model(params: Params) -> None:
    check_channels(params)
    if not any(strengths(params).values()):
        raise ParameterError("deltap", "takes a finite value when every other channel is off")


def strengths(params: Params) -> dict[int, float]:
    """1/Δ for each order. An unset Δ2 counts as a matrix that is switched off."""
    further = {int(order): 1 / delta for order, delta in params["channels"].items()}
    return {2: params.get("inv_delta2") or 0.0, params["p"]: 1 / params["deltap"], **further}


def model_of(params: Params) -> Model:
    from spikescape.solvers.model import Model

    return Model.of(strengths(params))

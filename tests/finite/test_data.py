from math import comb

import numpy as np
import pytest

from spikescape.plugins import ParameterError, SolverError
from spikescape.solvers.finite import data

N = 12


@pytest.fixture
def save(tmp_path):
    def write(**arrays):
        np.savez(tmp_path / "data.npz", **{k: v for k, v in arrays.items() if v is not None})
        return tmp_path / "data.npz"

    return write


@pytest.fixture
def good(amp, dense):
    """The dense form of the instance with seed 0."""
    arrays = amp(n=N, max_iterations=1, keep_instance=True).arrays
    return {
        "Y": dense(arrays["Y"], N, 2),
        "T": dense(arrays["T"], N, 3),
        "signal": arrays["signal"],
    }


@pytest.mark.parametrize(
    "model",
    [{}, {"p": 4, "deltap": 0.3, "channels": {3: 2, 5: 1}}, {"delta2": "inf"}, {"deltap": "inf"}],
)
def test_an_exported_instance_gives_the_same_run(descent, save, model):
    given = {"seed": 5, "m0": 0.3, "t_max": 2, "points": 5, **model}
    first = descent(n=N, keep_instance=True, **given)
    second = descent(data=save(**first.arrays), **given)
    assert second.summary == pytest.approx(first.summary, rel=1e-11)


def test_an_export_is_not_silently_weighed_with_other_variances(amp, save):
    path = save(**amp(n=N, deltap=0.5, max_iterations=1, keep_instance=True).arrays)
    with pytest.raises(ParameterError, match=r"data: deltas says .* Δ3 = 0\.5"):
        amp(data=path)
    matrix_only = amp(data=path, deltap="inf", max_iterations=3).summary
    assert matrix_only == pytest.approx(amp(n=N, deltap="inf", max_iterations=3).summary)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda a: a,
        lambda a: a | {"Y": a["Y"][np.triu_indices(N, 1)]},
        lambda a: a | {"T": np.asfortranarray(a["T"], np.float32)},
        lambda a: a | {"Y": a["Y"].astype(">f8")},
        lambda a: a | {"Y": a["Y"] + 7 * np.eye(N)},
        lambda a: a | {"Y": a["Y"] + np.tril(a["Y"]) * 1e-7},
        lambda a: a | {"signal": a["signal"][:, None] / 1000},
        lambda a: a | {"notes": np.array({"unread": "pickle"})},
    ],
    ids=["dense", "packed", "fortran", "endian", "diagonal", "rounding", "column", "extra"],
)
def test_the_same_data_in_another_form_gives_the_same_run(amp, save, good, rewrite):
    result = amp(data=save(**rewrite(good)), max_iterations=5)
    assert result.summary == pytest.approx(amp(n=N, max_iterations=5).summary, rel=1e-11)


def test_a_dense_tensor_of_order_four_and_double_precision_loses_nothing(dense, save):
    entries = np.random.default_rng(0).normal(size=comb(7, 4))
    instance = data.read_instance(save(T=dense(entries, 7, 4)), {2: 1, 4: 1}, 4, hessian=False)
    assert np.array_equal(instance.tensors[4].entries, entries)


def test_an_adjacency_matrix_works(descent, save):
    result = descent(data=save(Y=~np.eye(N, dtype=bool)))
    assert np.abs(result.arrays["estimate"]) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("kept", "off"), [("Y", "deltap"), ("T", "delta2")])
def test_one_channel_without_a_signal_has_all_but_the_overlap(descent, save, good, kept, off):
    given = {"t_max": 3, "eigenvalues": 2, "seeds": 2}
    result = descent(data=save(**{kept: good[kept]}), **given)
    assert result.summary["m_final"] is None
    assert [plot.name for plot in result.plots] == ["loss", "gradient", "hessian"]
    generated = descent(n=N, **given, **{off: "inf"})
    assert result.arrays["loss_by_seed"][0] == pytest.approx(generated.arrays["loss_by_seed"][0])


def changed(array, index, value):
    copy = array.copy()
    copy[index] = value
    return copy


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: {"Y": a["Y"][:, 1:]}, r"Y has shape \(12, 11\)"),
        (lambda a: {"Y": 1.0}, r"Y has shape \(\)"),
        (lambda a: {"Y": []}, "Y is empty"),
        (lambda a: {"T": a["Y"]}, r"T has shape \(12, 12\); it takes 3 axes"),
        (lambda a: {"T": np.zeros((5,) * 4)}, "T has shape .* set p=4"),
        (lambda a: {"T": np.ones(221)}, "T has 221 entries.* 220 for N = 12"),
        (lambda a: {"Y": a["Y"][1:, 1:]}, "Y has N = 11 but T has N = 12"),
        (lambda a: {"Y": np.triu(a["Y"])}, r"Y is not symmetric: Y\[0, 1\] .* Y\[1, 0\] is 0"),
        (
            lambda a: {"T": changed(a["T"], (9, 5, 2), 50)},
            r"T is not symmetric.*T\[9, 5, 2\] is 50",
        ),
        (lambda a: {"T": changed(a["T"], (..., 3), 1)}, "T is not symmetric"),
        (lambda a: {"T": changed(a["T"], (1, 2, 3), np.nan)}, r"T\[1, 2, 3\] is NaN"),
        (lambda a: {"Y": changed(a["Y"], (4, 4), -np.inf)}, r"Y\[4, 4\] is -inf"),
        (lambda a: {"Y": np.eye(N)}, "Y is zero"),
        (lambda a: {"Y": a["Y"] * 1e-200}, "Y is zero, or below 1e-30"),
        (lambda a: {"Y": a["Y"].astype(object)}, "Y holds pickled objects"),
        (lambda a: {"Y": a["Y"] + 0j}, "Y holds complex128"),
        (lambda a: {"signal": np.ones(5)}, r"signal has shape \(5,\)"),
        (lambda a: {"signal": np.zeros(N)}, "signal is zero"),
        (lambda a: {"signal": np.full(N, np.nan)}, r"signal\[0\] is NaN"),
        (lambda a: {"Y": None, "y": a["Y"]}, "y would be ignored; name it Y"),
        (lambda a: {"signal": None, "x_star": a["signal"]}, "x_star .* name it signal"),
        (lambda a: {"T4": np.ones(comb(N, 4))}, "T4 would be ignored; add it to channels"),
        (lambda a: {"T3": a["T"]}, "T3 would be ignored; name it T"),
        (lambda a: {"Y": None, "T": None, "arr_0": a["Y"]}, "no array Y or T.*arr_0"),
    ],
)
def test_a_bad_array_is_named_with_the_cause(amp, save, good, spoil, message):
    with pytest.raises(ParameterError, match=f"^data: .*{message}"):
        amp(data=save(**good | spoil(good)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n": 13}, "n: the data has N = 12"),
        ({"m0": 0.1}, "m0: needs an array signal"),
        ({"channels": {4: 1}}, "channels: order 4 needs an array T4"),
    ],
)
def test_parameters_that_contradict_the_data_are_refused(amp, save, good, given, message):
    with pytest.raises(ParameterError, match=message):
        amp(data=save(Y=good["Y"]), **given)


def test_files_that_cannot_be_read(amp, save, good, tmp_path):
    path = save(T=good["T"])
    whole = path.read_bytes()
    for content, message in (
        (b"1,2\n2,1\n", "is not an NPZ file"),
        (whole[:-200], "is not an NPZ file"),
        (whole[:5000] + bytes(64) + whole[5064:], "T is damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(ParameterError, match=message):
            amp(data=path)
    with pytest.raises(ParameterError, match="cannot read"):
        amp(data=tmp_path / "absent.npz")


def test_data_that_cannot_fit_is_refused(amp, save, good, monkeypatch):
    monkeypatch.setattr(data, "available_bytes", lambda: 1000)
    with pytest.raises(ParameterError, match=r"data: T, of shape \(12, 12, 12\), needs"):
        amp(data=save(**good))


def test_a_start_without_any_force_stops_descent_and_fails_ml_amp(amp, descent, save, good):
    path = save(T=good["T"], signal=np.eye(N)[0])
    assert descent(data=path, m0=1).summary["t_final"] == 0
    assert descent(data=path, m0=1, temperature=1, t_max=1).summary["m_final"] < 1
    with pytest.raises(SolverError, match="field B vanishes"):
        amp(data=path, m0=1)

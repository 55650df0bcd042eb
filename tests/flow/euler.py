"""Equations (22–24) on a uniform grid, to first order: a method that shares nothing with ours."""

import numpy as np


def euler(model, m0, t_max, steps):
    """m, μ, E and C(t, 0) at t_max, then C and the integrated response from t_max / 2."""
    h = t_max / steps
    c, r = np.eye(steps + 1), np.eye(steps + 1)
    m = np.full(steps + 1, float(m0))
    for i in range(steps + 1):
        n = i + 1
        dq, sigma = model.dq(c[i, :i]), model.d2q(c[i, :i]) * r[i, :i]
        noise = h * dq @ r[i, :i]
        mu = m[i] * model.dq(m[i]) + h * sigma @ c[i, :i] + noise
        if i == steps:
            break
        dc = model.dq(m[i]) * m[:n] + h * (sigma @ c[:i, :n] + r[:n, :i] @ dq)
        c[n, :n] = c[:n, n] = c[i, :n] + h * (dc - mu * c[i, :n])
        r[n, :n] = r[i, :n] + h * (h * sigma @ r[:i, :n] - mu * r[i, :n])
        m[n] = m[i] + h * (model.dq(m[i]) + h * sigma @ m[:i] - mu * m[i])
    half = steps // 2
    energy = -model.q(m[-1]) - noise
    return np.array([m[-1], mu, energy, c[-1, 0], c[-1, half], h * r[-1, half:-1].sum()])


def extrapolated(model, m0, t_max, steps, levels):
    """Richardson's extrapolation to a zero step, from `levels` halvings of it."""
    table = np.array([euler(model, m0, t_max, steps * 2**level) for level in range(levels)])
    for order in range(1, levels):
        table = table[1:] + np.diff(table, axis=0) / (2**order - 1)
    return table[0]

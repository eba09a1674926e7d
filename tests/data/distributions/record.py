"""Writes special.json: special functions and their slopes at 40 digits. Needs mpmath, which the tests do not."""

import itertools
import json
from pathlib import Path

import mpmath as mp

mp.mp.dps = 40


def log_gamma_tail(a, x, upper):
    if x < a:
        lower = a * mp.log(x) - x - mp.loggamma(a + 1) + mp.log(mp.hyp1f1(1, a + 1, x, maxterms=10**7))
        return mp.log1p(-mp.exp(lower)) if upper else lower
    tail = mp.gammainc(a, x, regularized=True)
    return mp.log(tail) if upper else mp.log1p(-tail)


def log_beta_cdf(a, b, log_odds):
    return mp.log(mp.betainc(a, b, 0, 1 / (1 + mp.exp(-log_odds)), regularized=True))


def log_skew_normal_cdf(x, shape):
    top = mp.npdf(x) * mp.ncdf(shape * x)
    step = 1 / (1 + abs(x) * (1 + max(shape, 0) ** 2))
    points = [x - step * k for k in (mp.inf, 64, 16, 4, 1, 0)]
    return mp.log(2 * top * mp.quad(lambda t: mp.npdf(t) * mp.ncdf(shape * t) / top, points))


def log_von_mises_cdf(x, location, kappa):
    points = [-mp.pi, location, x] if -mp.pi < location < x else [-mp.pi, x]
    top = max(mp.cos(t - location) for t in points)
    area = mp.quad(lambda t: mp.exp(kappa * (mp.cos(t - location) - top)), points)
    return mp.log(area / (2 * mp.pi * mp.besseli(0, kappa))) + kappa * top


def log_beta_binomial_tail(k, n, a, b):
    terms = (mp.binomial(n, j) * mp.beta(j + a, n - j + b) for j in range(int(k), int(n) + 1))
    return mp.log(mp.fsum(terms) / mp.beta(a, b))


def log_beta_negative_binomial_ccdf(k, r, a, b):
    terms = (mp.beta(r + j, a + b) * mp.rf(b, j) / mp.factorial(j) for j in range(int(k) + 1))
    return mp.log(1 - mp.fsum(terms) / mp.beta(r, a))


def log_passage(time, start):
    terms = (k * mp.exp(-((k * mp.pi) ** 2) * time / 2) * mp.sinpi(k * start) for k in range(1, 60))
    return mp.log(mp.pi * mp.fsum(terms))


def wiener_tail(time, separation, start, drift, upper):
    rates = ((k, drift**2 + (k * mp.pi / separation) ** 2) for k in range(1, 80))
    late = mp.fsum(k * mp.sinpi(k * start) * mp.exp(-rate * time / 2) / rate for k, rate in rates)
    late *= 2 * mp.pi / separation**2 * mp.exp(-drift * separation * start)
    total = mp.expm1(2 * drift * separation * (1 - start)) / mp.expm1(2 * drift * separation)
    return mp.log(late if upper else total - late)


def each(*values):
    return [(value,) for value in values]


gammas = each(1e-300, 1e-5, 0.3, 0.5, 0.999999, 1.2, 1.5, 2.000001, 2.5, 3.7, 4.5, 5.6, 6.49, 6.5, 11, 1e3, 1e15, -2.3)
normals = each(-1e8, -300, -37, -20.1, -8, -2.5, -0.7, -1e-9, 0, 0.4, 1.9, 5, 9, 26)
gamma_tails = [(1e-9, 0.4), (0.3, 1e-200), (0.3, 1.2), (1, 2.5), (3, 4.1), (2.4, 900), (40, 38), (40, 45), (5e3, 20)]
gamma_tails += [(1e5, 99500), (2e7, 1.9995e7), (2e7, 1.99e7)]
diffusions = [(0.05, 2, 0.5, 1.3), (0.6, 1.5, 0.3, -0.8), (9, 1, 0.8, 4), (0.4, 3, 0.1, -6)]
diffusions = [(*arguments, 0, 0, 0) for arguments in diffusions]
# For each op: the function, the positions of the arguments that have a slope, and the arguments.
cases = {
    "lgamma": (lambda x: mp.log(abs(mp.gamma(x))), [0], gammas),
    "digamma": (mp.digamma, [0], gammas[1:]),
    "trigamma": (lambda x: mp.psi(1, x), [0], gammas[1:]),
    "lbeta": (
        lambda a, b: mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b),
        [0, 1],
        list(itertools.product([1e-6, 0.7, 3.1, 6.6, 40, 3e9], [0.2, 4.4, 6.4, 9, 1e12])),
    ),
    "erfc": (mp.erfc, [0], normals[4:]),
    "normal_cdf": (mp.ncdf, [0], normals[2:]),
    "log_normal_cdf": (lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)), [0], normals),
    "log_gamma_p": (lambda a, x: log_gamma_tail(a, x, upper=False), [0, 1], gamma_tails),
    "log_gamma_q": (lambda a, x: log_gamma_tail(a, x, upper=True), [0, 1], gamma_tails),
    "log_incomplete_beta": (
        log_beta_cdf,
        [0, 1, 2],
        [(0.01, 0.02, 3), (2, 3, -0.8), (2, 3, 0.9), (2.4, 1, -700), (60, 90, -0.5), (60, 90, -0.3), (900, 0.5, 1)],
    ),
    "inv_inc_beta": (
        lambda a, b, p: 1 / (1 + mp.exp(-mp.findroot(lambda t: log_beta_cdf(a, b, t) - mp.log(p), -1))),
        [0, 1, 2],
        [(2.4, 3.2, 0.3), (2.4, 3.2, 0.999), (0.2, 5, 1e-12), (30, 50, 0.6)],
    ),
    "log_bessel_i": (
        lambda order, x: mp.log(mp.besseli(order, x, maxterms=10**6)),
        [0, 1],
        [(0, 1e-3), (-0.6, 2), (2.5, 29), (0.5, 31), (5, 31), (40, 950), (60, 1010), (1200, 3), (1, 1e7)],
    ),
    "lambert_w0": (mp.lambertw, [0], each(-0.36, 1e-9, 3, 1e100)),
    "lambert_wm1": (lambda x: mp.lambertw(x, -1).real, [0], each(-0.36, -0.1, -1e-100)),
    "normal_quantile_of_log": (
        lambda y: mp.findroot(lambda x: mp.log(mp.log(mp.ncdf(x)) / y), -mp.sqrt(-2 * y) if y < -1 else 6),
        [0],
        each(-1e-9, -3, -650, -800, -1e6),
    ),
    "log_skew_normal_cdf": (
        log_skew_normal_cdf,
        [0, 1],
        [(-1, 2), (-3, 5), (-45, 0.1), (-6, -2), (0.7, -1), (0.01, 30)],
    ),
    "log_von_mises_cdf": (log_von_mises_cdf, [0, 1, 2], [(1, 0, 0.01), (-2, 1, 4), (0.3, 0.5, 400), (-2.9, 0, 60)]),
    "log_beta_binomial_tail": (
        log_beta_binomial_tail,
        [2, 3],
        [(3, 20, 2, 3), (4, 300, 0.2, 900), (290, 300, 0.1, 0.1)],
    ),
    "log_beta_negative_binomial_ccdf": (
        log_beta_negative_binomial_ccdf,
        [1, 2, 3],
        [(3, 2.5, 0.7, 1.1), (40, 2, 30, 3), (300, 1.5, 2.2, 0.6), (7, 0.46, 4.8, 0.7), (900, 0.3, 1.3, 0.2)]
        + [(0, 1e-4, 1e-3, 5), (2, 30, 4, 9), (410, 400, 300, 300)],
    ),
    "log_passage_density": (log_passage, [0, 1], [(0.02, 0.6), (0.29, 0.99), (0.31, 0.01), (40, 0.5)]),
    "log_wiener_cdf": (lambda *x: wiener_tail(*x[:4], upper=False), [0, 1, 2, 3], diffusions),
    "log_wiener_ccdf": (lambda *x: wiener_tail(*x[:4], upper=True), [0, 1, 2, 3], diffusions),
}


def slope(function, x, position):
    step = mp.mpf("1e-13") * (abs(x[position]) or 1)
    moved = [function(*x[:position], x[position] + sign * step, *x[position + 1 :]) for sign in (1, -1)]
    return float((moved[0] - moved[1]) / (2 * step))


lines = []
for name, (function, positions, points) in cases.items():
    for point in points:
        x = [mp.mpf(value) for value in point]
        slopes = [slope(function, x, i) if i in positions else None for i in range(len(x))]
        lines.append(json.dumps({"op": name, "at": point, "value": float(function(*x)), "slopes": slopes}))
Path(__file__).with_name("special.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")

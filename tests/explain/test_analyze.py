# SPDX-License-Identifier: GPL-2.0-or-later
"""`ordo analyze` against SciPy, direct formulas and planted effects."""
import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy import integrate, special, stats

from made_up import CALLS, Kernel, MadeUpRun, kernel, noisy

SMALL, MEDIUM = "addmul-u2-2c", "error-u2-2c"
# Sixty bytes. Whether an instruction crosses the line depends on which short one comes last.
LONG = "".join(f"\tmovabsq ${1 << 40}, %{register}\n"
               for register in ("rax", "rdx", "rsi", "r8", "r9", "r10"))
SPLITTABLE = "".join(f"\tleaq 1(%{name}), %{name}\n" for name in ("rax", "rdx", "rsi", "r8"))


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9)


def analyze(ordo, made_up, *more):
    return ordo.json("analyze", made_up.write(ordo.folder / "run"), *more)


def log10_tail(f, df1, df2):
    """By quadrature where SciPy's own tail underflows."""
    if stats.f.sf(f, df1, df2) > 1e-250:
        return math.log10(stats.f.sf(f, df1, df2))

    def log_density(x):
        return (special.xlogy(df1 / 2 - 1, x) + df1 / 2 * math.log(df1 / df2)
                - (df1 + df2) / 2 * math.log1p(df1 * x / df2) - special.betaln(df1 / 2, df2 / 2))

    area, _ = integrate.quad(lambda u: math.exp(log_density(f * u) - log_density(f)), 1, 3,
                             points=[1.001, 1.01, 1.1])
    return (log_density(f) + math.log(area * f)) / math.log(10)


def welch(groups):
    sizes, means = np.array([len(g) for g in groups]), np.array([g.mean() for g in groups])
    weights, k = sizes / [g.var(ddof=1) for g in groups], len(groups)
    between = (weights * (means - np.average(means, weights=weights)) ** 2).sum() / (k - 1)
    imbalance = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum()
    return between / (1 + 2 * (k - 2) / (k * k - 1) * imbalance), k - 1, (k * k - 1) / 3 / imbalance


def eta_squared(groups):
    within = sum(((g - g.mean()) ** 2).sum() for g in groups)
    everything = np.concatenate(groups)
    return 1 - within / ((everything - everything.mean()) ** 2).sum()


def awkward_run(seed, effect):
    """Ties, unequal groups, unequal and zero variances, and disturbed samples."""
    random, source = np.random.default_rng(seed), kernel(SMALL)
    shape = (source.count, 24)
    costs = np.round(100 + effect * random.integers(0, 6, (source.count, 1))
                     + random.normal(0, 1, shape) * random.uniform(1, 3, (source.count, 1)))
    disturbed = (random.random(shape) < 0.15) * 2
    costs[5], disturbed[6] = 101, 1
    costs += 50 * disturbed
    costs[np.arange(24) >= random.integers(2, 25, (source.count, 1))] = np.nan
    events = {"stalls": np.nan_to_num(costs) // 3 + random.integers(0, 2, shape),
              "constant": np.full(shape, 7)}
    return MadeUpRun(source, costs, events, disturbed, baseline=103.25)


@pytest.mark.parametrize("seed, effect", [(1, 0), (2, 0.3), (3, 2), (4, 400)])
def test_statistics_agree_with_scipy(ordo, seed, effect):
    made_up = awkward_run(seed, effect)
    found = analyze(ordo, made_up)
    varying = [group for group in made_up.groups() if len(set(group)) > 1]
    f, df1, df2 = welch(varying)
    assert found["welch"] == close({
        "f": f, "df1": df1, "df2": df2, "log10_p": log10_tail(f, df1, df2),
        "eta_squared": eta_squared(varying), "schedules": len(varying),
        "left_out": 90 - len(varying)})
    assert found["welch"]["left_out"] >= 2
    f, p = stats.levene(*varying, center="median")
    assert [found["brown_forsythe"][key] for key in ("f", "log10_p")] == close([f, math.log10(p)])

    costs = [stats.trim_mean(group, 0.1) for group in made_up.groups() if len(group)]
    counts = [group for group in made_up.groups(made_up.events["stalls"]) if len(group)]
    means = [group.mean() / CALLS for group in counts]
    assert found["counters"][0] == close({
        "name": "stalls", "min": min(means), "max": max(means), "eta_squared": eta_squared(counts),
        "kendall_tau": stats.kendalltau(costs, means)[0]})
    assert found["counters"][1] == {"name": "constant", "min": 7 / CALLS, "max": 7 / CALLS,
                                    "eta_squared": None, "kendall_tau": None}


def test_two_schedules_give_welchs_t_test(ordo):
    made_up = MadeUpRun(kernel(SMALL), noisy([100, 101], 20) * [[1], [1.01]])
    t, p = stats.ttest_ind(*made_up.groups(), equal_var=False)
    found = analyze(ordo, made_up)["welch"]
    assert [found["f"], found["log10_p"]] == close([t * t, math.log10(p)])


@pytest.mark.parametrize("costs", [np.full((90, 4), 100), [[100]], np.zeros((0, 3))])
def test_what_is_undefined_is_null(ordo, costs):
    found = analyze(ordo, MadeUpRun(kernel(SMALL), costs))
    assert found["welch"]["f"] is found["brown_forsythe"]["log10_p"] is None
    assert found["findings"] == [] and len(found["clusters"]) == min(len(costs), 1)
    assert "nan" not in ordo("analyze", "run").stdout.split()


def test_spread_against_both_baselines(ordo):
    costs = 90 + np.arange(90) / 2
    made_up = MadeUpRun(kernel(SMALL), np.tile(costs, (3, 1)).T)
    made_up.more = [{"type": "second_baseline", "cost": 60.0, "baseline_cost": 50.0,
                     "same_code": False}]
    for found, cost in zip(analyze(ordo, made_up)["baselines"], (100, 120), strict=True):
        assert [found[key] for key in ("cost", "faster_schedules", "fastest", "median", "slowest")
                ] == close([cost, (costs < cost).sum(), *np.quantile(costs, [0, .5, 1]) / cost - 1])


@pytest.mark.parametrize("first, second, saving", [(0, 3, 6), (1, 4, -6), (2, 5, 3)])
def test_a_planted_decision_is_the_only_finding(ordo, first, second, saving):
    source = kernel(SMALL)
    holds = source.before(first, second)
    means = {"stalls": 800 - 160 * holds, "cycles": 900 - 90 * holds, "other": [500] * 90}
    events = {name: np.round(noisy(means[name], deviation=8, seed=len(name))) for name in means}
    made_up = MadeUpRun(source, noisy(100 - saving * holds), events)
    [finding] = analyze(ordo, made_up)["findings"]
    sign = np.sign(saving)
    assert [finding["first"]["index"], finding["second"]["index"]] == [first, second][::sign]
    assert finding["effect"] == pytest.approx(-abs(saving), abs=0.3)
    assert finding["held_out_r_squared"] > 0.9 and finding["in_best"]
    [counter] = finding["counters"]
    assert (counter["name"], round(counter["change"])) == ("stalls", -160 / CALLS * sign)
    assert f"1. `{finding['first']['text']}`" in ordo("analyze", "run").stdout


def test_several_decisions_get_their_own_effects(ordo):
    source = kernel(MEDIUM)
    free = [pair for pair in itertools.combinations(range(len(source.instructions)), 2)
            if 0.3 < source.before(*pair).mean() < 0.7]
    planted = {free[0]: 8, free[-1]: 4}
    costs = 100 - sum(saving * source.before(*pair) for pair, saving in planted.items())
    found = analyze(ordo, MadeUpRun(source, np.tile(costs, (2, 1)).T))
    assert {(one["first"]["index"], one["second"]["index"]): -one["effect"]
            for one in found["findings"]} == close(planted)
    assert found["model"]["held_out_r_squared"] == pytest.approx(1, abs=0.02)


def test_noise_has_no_findings(plain_ordo):
    for seed in range(24):
        source, random = kernel((SMALL, MEDIUM)[seed % 2]), np.random.default_rng(seed)
        draw = (random.normal, random.exponential, random.lognormal)[seed % 3]
        found = analyze(plain_ordo, MadeUpRun(source, 100 + draw(size=(source.count, 10))))
        assert found["findings"] == []
        assert not any(mechanism["explains"] for mechanism in found["mechanisms"])
        assert not any(check["matters"] for check in found["visiting_order"].values())
        assert found["stability"]["multi_modal"]["count"] <= source.count // 50


def loop(ordo, body, *more):
    text = (".text\n.globl compute\n.type compute, @function\ncompute:\n\tmovl $9, %ecx\n1:\n"
            f"{body}\tsubl $1, %ecx\n\tjne 1b\n\tret\n.size compute, .-compute\n")
    return Kernel(ordo.write("loop.s", text), "--no-rename", *more)


def explaining(found):
    return {one["name"]: one["effect"] for one in found["mechanisms"] if one["explains"]}


def test_a_split_compare_is_recognised(ordo):
    source = loop(ordo, SPLITTABLE)
    found = analyze(ordo, MadeUpRun(source, noisy(100 + 10 * (source.orders[:, -2] != 4))))
    assert explaining(found) == pytest.approx({"split_compare": 10}, abs=0.3)


def test_a_crossed_line_is_recognised(ordo):
    source = loop(ordo, LONG + "\tleaq 1(%rdi), %rdi\n")
    sizes = np.array([len(one["bytes"]) // 2 for one in source.instructions])[source.orders]
    crosses = ~(sizes.cumsum(axis=1) == 64).any(axis=1)
    assert 0 < crosses.mean() < 1
    found = analyze(ordo, MadeUpRun(source, noisy(100 + 10 * crosses, 2)))
    assert explaining(found)["crossed_line"] == pytest.approx(10, abs=0.3)


def test_unstable_and_multi_modal_schedules_are_named(ordo):
    costs = noisy([100] * 90, 30, 0.2)
    costs[7] = noisy([100], 30, 4)
    costs[8, :12] += 12
    costs[9] += np.arange(30) % 3 * 10
    found = analyze(ordo, MadeUpRun(kernel(SMALL), costs))["stability"]
    assert {one["rank"] for one in found["unstable"]["fastest"]} == {"7", "8", "9"}
    modes = {one["rank"]: one["modes"] for one in found["multi_modal"]["fastest"]}
    assert modes == {"8": 2, "9": 3}


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_optimal(ordo, seed):
    costs = np.random.default_rng(seed).integers(100, 140, 22)
    found = analyze(ordo, MadeUpRun(kernel(SMALL), costs[:, None]), "--clusters", 4)["clusters"]

    def squares(cuts):
        return sum(part.var() * len(part) for part in np.split(np.sort(costs), cuts))

    cuts = np.cumsum([cluster["schedules"] for cluster in found])[:-1]
    assert squares(cuts) == close(min(map(squares, itertools.combinations(range(1, 22), 3))))
    means = [part.mean() for part in np.split(np.sort(costs), cuts)]
    assert [one["cost"] for one in found] == close(means)


def test_a_cluster_is_marked_by_its_pattern(ordo):
    source, pattern = kernel(SMALL), ("movslq[m]", "movslq[m]", "imulq")
    types = [one["text"].split()[0] + "[m]" * ("(" in one["text"]) for one in source.instructions]
    named = [[types[index] for index in order] for order in source.orders]
    has = np.array([Counter(zip(row, row[1:], row[2:]))[pattern] for row in named])
    fast, _ = analyze(ordo, MadeUpRun(source, noisy(100 - 20 * has)), "--clusters", 2)["clusters"]
    top = fast["patterns"][0]
    assert tuple(top["types"]) == pattern and fast["schedules"] == has.sum()
    assert [top["per_schedule"], top["overall"]] == close([1, has.mean()])


@pytest.mark.parametrize("cause", ["drift", "carry_over"])
def test_the_visiting_order_is_checked(ordo, cause):
    means = np.linspace(100, 130, 90)
    made_up = MadeUpRun(kernel(SMALL), noisy(means))
    for turn, visits in enumerate(made_up.visits):
        made_up.costs[visits[1:], turn] += turn if cause == "drift" else means[visits[:-1]] / 9 - 13
    found = analyze(ordo, made_up)["visiting_order"]
    assert [name for name, check in found.items() if check["matters"]] == [cause]

    own = made_up.costs.mean(axis=1, dtype=float)
    pairs = [(own[visits[i - 1]] if cause == "carry_over" else 91 * turn + i,
              made_up.costs[visits[i], turn] - own[visits[i]])
             for turn, visits in enumerate(made_up.visits) for i in range(cause != "drift", 90)]
    r, freedom = stats.pearsonr(*zip(*pairs))[0], len(pairs) - 2
    assert found[cause]["r"] == close(r)
    assert found[cause]["log10_p"] == close(log10_tail(freedom * r * r / (1 - r * r), 1, freedom))


def test_interference_is_placed_in_time(ordo):
    disturbed = np.zeros((90, 10), int)
    disturbed[:, 8] = 1 | 8
    spans = analyze(ordo, MadeUpRun(kernel(SMALL), noisy([100] * 90, 10), None, disturbed))
    hit = [span for span in spans["interference"] if span["disturbed"]]
    assert [sum(span[cause] for span in hit) for cause in ("timer", "canary")] == [90, 0]
    assert all(0.79 < span["seconds"] / spans["seconds"] < 0.91 for span in hit)


@pytest.mark.parametrize("lost", ["space", "baseline", "schedules", "calibration"])
def test_a_run_that_lost_a_record_is_explained_as_far_as_it_goes(ordo, lost):
    made_up = MadeUpRun(kernel(SMALL), noisy([100] * 90))
    kept = [record for record in made_up.records() if record["type"] != lost]
    made_up.records = lambda: kept
    assert analyze(ordo, made_up)["welch"]["schedules"] == (0 if lost == "schedules" else 90)
    ordo("report", "run", "-o", "page.html")
    ordo("export", "run", "--tree", "-o", "tables")

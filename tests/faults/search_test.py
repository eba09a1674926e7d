#!/usr/bin/env python3
"""Objectives, guided search, pruning, limits and priors as axes, through real sweeps."""

import json
import statistics
import unittest

from workbench import ROOT, Workbench

LOSS = {"metric": "loss", "mode": "min"}
SQUARE = {"x": {"uniform": [-1, 1]}, "y": {"loguniform": [0.01, 100]}}
# The posterior mean of mu, under normal(m, s), is (10 + m / s^2) / (4 + 1 / s^2).
MEAN = "data {{ vector[4] y; }} parameters {{ real mu; }} model {{ {} y ~ normal(mu, 1); }}"


def awk(body, *names):
    """A command whose variables are the trial's values."""
    return {"command": ["awk", *(f"-v{name}={{{name}}}" for name in names), f"BEGIN {{ {body} }}"]}


def reports(**metrics):
    fields = ", ".join(f'\\"{name}\\": %.17g' for name in metrics)
    return f'printf "{{ {fields} }}\\n", {", ".join(metrics.values())}; fflush();'


BOWL = awk(reports(loss="(x - 0.3)^2 + log(y)^2 / 20"), "x", "y")


def listed(**values):
    """A space that runs these values in order."""
    return {name: {"grid_search": each} for name, each in values.items()}


class Sweeps(Workbench):
    def words(self, spec):
        (self.folder / "s.json").write_text(json.dumps({"max_concurrent": 1} | spec))
        return "sweep", "run", self.folder / "s.json", "--output", self.folder / "out", "--overwrite"

    def sweep(self, **spec):
        return json.loads(self.succeed(*self.words(spec), "--json"))

    def plan(self, **spec):
        self.words(spec)
        trials = json.loads(self.succeed("sweep", "plan", self.folder / "s.json", "--json"))["trials"]
        return [trial["config"] for trial in trials]

    def numbers(self, result, key):
        ids = [trial["id"] for trial in result["trials"]]
        return [ids.index(each) for each in (result[key] if isinstance(result[key], list) else [result[key]])]


class SearchTest(Sweeps):
    def test_guided_searches_find_the_bottom(self):
        """Of 50 random trials, one comes this close once in sixty sweeps."""
        for method in ("tpe", "gp"):
            with self.subTest(method):
                spec = {"run": BOWL, "space": SQUARE, "num_samples": 50, "objective": LOSS, "search": method}
                spec["points_to_evaluate"] = [{"x": -1, "y": 50}]
                result = self.sweep(**spec)
                trials = result["trials"]
                self.assertEqual(trials[0]["config"], {"x": -1, "y": 50})
                self.assertEqual(result["best"], min(trials, key=lambda trial: trial["metrics"]["loss"])["id"])
                self.assertLess(min(trial["metrics"]["loss"] for trial in trials), 4e-4)
                self.assertEqual(self.plan(**spec), [trial["config"] for trial in trials[:11]])
                self.assertEqual(*([t["config"] for t in each] for each in (trials, self.sweep(**spec)["trials"])))

    def test_every_domain_stays_in_its_range_and_nothing_runs_twice(self):
        inner = {"choice": [{"kind": "a", "k": {"qrandint": [0, 10, 5]}}, {"kind": "b", "k": {"lograndint": [1, 4]}}]}
        space = {"m": inner, "q": {"quniform": [0.1, 0.7, 0.1]}, "z": {"qrandn": [0, 1, 1]}, **listed(g=[1, 2])}
        run = {"command": ["echo", '{"loss": {q}}']}
        for method in ("tpe", "gp"):
            result = self.sweep(run=run, space=space, num_samples=20, objective=LOSS, search=method, max_concurrent=4)
            configs = [trial["config"] for trial in result["trials"]]
            self.assertEqual([config["g"] for config in configs], [1, 2] * 20)
            self.assertEqual(len({json.dumps(config) for config in configs[10:]}), 30)
            for config in configs:
                self.assertIn(config["m"]["k"], {"a": (0, 5, 10), "b": (1, 2, 3)}[config["m"]["kind"]])
                self.assertIn(config["q"], (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7))
                self.assertIsInstance(config["z"], int)

    def test_failures_are_avoided(self):
        run = awk("if (x > -0.5) exit 1; " + reports(loss="1"), "x")
        trials = self.sweep(run=run, space=SQUARE, num_samples=60, objective=LOSS, search="tpe")["trials"]
        self.assertLess(sum(trial["status"] == "failed" for trial in trials[30:]), 12)  # By chance, 22.

    def test_sobol_points_fill_every_cell(self):
        space = {"a": {"uniform": [0, 1]}, "b": {"uniform": [0, 1]}, "c": {"randint": [0, 64]}}
        first, second = (self.plan(space=space, search="sobol", num_samples=64, seed=seed) for seed in (1, 2))
        self.assertEqual(len({(int(8 * point["a"]), int(8 * point["b"])) for point in first}), 64)
        self.assertEqual(sorted(point["c"] for point in first), list(range(64)))
        self.assertNotEqual(first, second)

    def test_the_best_is_given_with_its_rivals(self):
        run = awk(reports(score="x", spread="0.1"), "x")
        objective = {"metric": "score", "mode": "max", "error": "spread"}
        result = self.sweep(run=run, space=listed(x=[1, 1.75, 2, 1.7]), objective=objective)
        self.assertEqual((self.numbers(result, "best"), self.numbers(result, "rivals")), ([2], [1]))
        self.assertIn("score = 2.000 ± 0.10. That lead may be noise", result["headline"])
        result = self.sweep(run=run, space=listed(x=[1]), objective=LOSS)
        self.assertIsNone(result["best"])
        self.assertIn('the objective "loss"', result["headline"])

    def test_two_objectives_give_a_front(self):
        both = [{"metric": "a", "mode": "min"}, {"metric": "b", "mode": "max"}]
        result = self.sweep(run=awk(reports(a="x^2", b="x"), "x"), space=listed(x=[2, -1, 0, 1, -3]), objective=both)
        self.assertEqual(self.numbers(result, "pareto"), [2, 3, 0])
        # The front is y = 1 and x from 0 to 1. It beats 5 / 6 of the unit square, and random trials about 0.63.
        run = awk(reports(a="x^2 + log(y)^2", b="-(x - 1)^2 - log(y)^2"), "x", "y")
        for seed in range(3):
            result = self.sweep(run=run, space=SQUARE, num_samples=80, objective=both, search="tpe", seed=seed)
            front = [result["trials"][number]["metrics"] for number in self.numbers(result, "pareto")]
            edges = [min(1, point["a"]) for point in front] + [1]
            self.assertGreater(sum((edges[i + 1] - edges[i]) * max(0, 1 + p["b"]) for i, p in enumerate(front)), 0.72)

    def test_asha_ends_the_trials_that_are_behind(self):
        # The third is ahead until step 3, and the fourth has to be ended.
        report = reports(epoch="e", loss="(x == 1 && e > 1 ? 8 : x)")
        body = f'for (e = 1; e <= 10; ++e) {{ {report} if (x == 9) system("sleep 60; touch overslept") }}'
        pruning = {"method": "asha", "step": "epoch"}
        result = self.sweep(run=awk(body, "x"), space=listed(x=[5, 4, 1, 9, 6, 3]), objective=LOSS, pruning=pruning)
        ends = [(trial["status"], trial["metrics"]["epoch"]) for trial in result["trials"]]
        self.assertEqual(ends, [("done", 10), ("done", 10), ("pruned", 3), ("pruned", 1), ("pruned", 1), ("done", 10)])
        self.assertEqual((self.numbers(result, "best"), result["pruned"], result["failed"]), ([5], 3, 0))
        self.assertFalse((self.folder / "overslept").exists())

    def test_asha_judges_only_what_it_should(self):
        usual = reports(epoch="e", loss="x")
        sparse = f'if (e % 2) print "{{ \\"loss\\": null }}"; else {{ {usual} }}'
        late = reports(epoch="e", loss="(x == 2 && e >= 9 ? 0 : x)")
        # Each trial's status, or the rung at which it is pruned.
        for name, epochs, body, values, keys, ends in [
            ("null is no loss", 11, sparse, [3, 2, 4, 1], {}, ["done", "done", 1, "done"]),
            ("the last step is a rung", 9, reports(epoch="e", loss="(e < 9 ? -x : x)"), [1, 2], {}, ["done"] * 2),
            ("one report", 1, usual, [1, 2, 3], {"grace": 1}, ["done"] * 3),
            ("a crash", 10, usual + "if (x == 2) exit 1", [5, 2, 4, 3], {}, ["done", "failed", "done", "done"]),
            ("a slow start", 81, late, [1, 2, 3], {}, ["done", "done", 9]),
            ("a longer one", 200, usual, [1, 2], {}, ["done", 27]),
            ("a stated length", 10, usual, [1, 2], {"max_step": 30}, ["done", 3]),
            ("a stated grace", 81, late, [1, 2], {"grace": 2}, ["done", 2]),
        ]:
            with self.subTest(name):
                run = awk(f"for (e = 1; e <= {epochs}; ++e) {{ {body} }}", "x")
                pruning = {"method": "asha", "step": "epoch"} | keys
                trials = self.sweep(run=run, space=listed(x=values), objective=LOSS, pruning=pruning)["trials"]
                self.assertEqual([trial["metrics"].get("pruned_at", trial["status"]) for trial in trials], ends)
                self.assertNotIn(None, [trial["metrics"]["loss"] for trial in trials])

    def test_a_guided_search_holds_its_values_across_a_grid(self):
        spec = {"run": BOWL, "space": SQUARE | listed(g=[1, 2, 3]), "objective": LOSS, "search": "tpe"}
        trials = self.sweep(**spec, num_samples=8, constant_grid_search=True)["trials"]
        points = [(trial["config"]["x"], trial["config"]["y"]) for trial in trials]
        self.assertEqual([trial["config"]["g"] for trial in trials], [1, 2, 3] * 8)
        self.assertEqual(points, [point for point in dict.fromkeys(points) for _ in range(3)])

    def test_a_small_space_is_used_up_before_any_repeat(self):
        spec = {"run": BOWL, "space": {name: {"choice": [1, 2, 3, 4]} for name in "xy"}, "objective": LOSS}
        for method in ("tpe", "gp"):
            trials = self.sweep(**spec, search=method, num_samples=17, points_to_evaluate=[{"y": 1, "x": 2}])["trials"]
            self.assertEqual(len({(trial["config"]["x"], trial["config"]["y"]) for trial in trials[:16]}), 16)

    def test_the_seconds_of_a_command_are_an_objective(self):
        """The first trial joins the best whatever it takes, so patience cannot end with it."""
        objective = {"metric": "seconds", "mode": "min"}
        result = self.sweep(run={"command": ["true"]}, space=listed(x=[1, 2]), objective=objective, patience=1)
        self.assertEqual(result["done"], 2)

    def test_limits_finish_a_sweep(self):
        spec = {"run": awk(reports(loss="x"), "x"), "space": listed(x=[5, 6, 4, 4, 7, 1]), "objective": LOSS}
        for result in (self.sweep(**spec, patience=2), self.resumed()):
            self.assertEqual((result["status"], len(result["trials"])), ("finished", 5))
            self.assertIn("no improvement", result["note"])
        for result in (self.sweep(run={"command": ["sleep", "600"]}, space={}, time_budget=0.2), self.resumed()):
            self.assertEqual((result["status"], result["done"], result["failed"]), ("finished", 0, 0))
            self.assertIn("time budget", result["note"])

    def resumed(self):
        return json.loads(self.succeed("sweep", "resume", self.folder / "out", "--json"))

    def test_mistakes_are_refused(self):
        spec = {"run": BOWL, "space": SQUARE}
        counting = {"run": awk(reports(epoch="1", loss="1")), "objective": LOSS, "num_samples": 50}
        for change, message in [
            ({"search": "tpe"}, "search: it needs an objective"),
            ({"search": "bayes"}, "random, sobol, tpe or gp"),
            ({"objective": {"metric": "loss"}}, "objective/mode: expected min or max"),
            ({"objective": [LOSS] * 3}, "a list of two"),
            ({"objective": [LOSS] * 2, "pruning": {"method": "asha"}}, "one objective"),
            ({"objective": LOSS, "pruning": {"method": "asha", "reduction": 1}}, "pruning/reduction"),
            ({"objective": LOSS, "patience": 0}, "patience: expected at least 1"),
            ({"objective": LOSS | {"metric": "losss"}, "num_samples": 50}, "did you mean 'loss'"),
            (counting | {"pruning": {"method": "asha", "step": "epcoh"}}, "did you mean 'epoch'"),
            ({"time_budget": -1}, "time_budget: expected a number above 0"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.fail_with(*self.words(spec | change)))


class PriorAxesTest(Sweeps):
    def model(self, prior, priors, **keys):
        (self.folder / "m.stan").write_text(MEAN.format(prior))
        return {"run": {"model": "m.stan"}, "space": {"data": {"y": [1, 2, 3, 4]}, "priors": priors}} | keys

    def test_numbers_and_whole_priors_are_replaced(self):
        whole = listed(mu=["normal(-5, 0.5)", "std_normal()"])
        for prior, priors, means in [
            ("mu ~ normal(0, 1);", {"mu": listed(**{"2": [0.5, 100]})}, [1.25, 2.5]),
            ("mu ~ normal(-1, 1 / 2.0);", {"mu": {"1": {"grid_search": [5, -5]}, "3": 2}}, [3.75, -1.25]),
            ("mu ~ normal(0, 4 / 2);", {"mu": listed(**{"2": [1, 1.0001]})}, [1.25, 1.25]),
            ("mu ~ normal(0, 4 / sum(rep_vector(1, 9)));", {"mu": {"2": 1, "4": 2}}, [1.25]),
            ("mu ~ normal /* ( */ (0, // :)\n 1 /* ) */);", whole, [-1.25, 2]),
            ("target += normal_lpdf(mu // a | b)\n | 0, 1);", whole, [-1.25, 2]),
            ("mu ~ cauchy((3), 1) T[-50,];", whole, [-1.25, 2]),
            ("target += cauchy_lpdf(mu | 3, 1) - cauchy_lccdf(-50 | 3, 1);", {"mu": "normal(-5, 0.5)"}, [-1.25]),
            ("target += std_normal_lupdf(mu);", whole, [-1.25, 2]),
            ("mu ~ normal(0, 100); mu ~ normal(0, 100);", {"mu#2": {"2": 0.5}}, [1.25]),
        ]:
            with self.subTest(prior):
                trials = self.sweep(**self.model(prior, priors))["trials"]
                for trial, mean in zip(trials, means, strict=True):
                    self.assertAlmostEqual(trial["metrics"]["mu/mean"], mean, delta=5 * trial["metrics"]["mu/mcse"])

    def test_a_kept_run_has_its_own_prior_and_the_movement_is_told(self):
        spec = self.model("mu ~ normal(0, 1);", {"mu": listed(**{"2": [0.5, 100]})})
        self.assertRegex(self.succeed(*self.words(spec)), r"mu moves most: from 1\.2\d to 2\.[45]\d")
        run = json.loads(self.succeed("sweep", "draws", self.folder / "out", "0", "--json"))["output"]
        self.assertIn("normal(0, 0.5)", (self.folder / run / "model.stan").read_text())
        spec["space"] |= {"priors": {}, "sampler": listed(seed=[1, 2, 3])}
        self.assertIn("No estimate moves", self.succeed(*self.words(spec)))

    def test_formulas_are_compared(self):
        rows = "".join(f"{x},{x % 3},{2 * x + (-1) ** x}\n" for x in range(20))
        (self.folder / "t.csv").write_text("x,z,y\n" + rows)
        spec = {"run": {"data": "t.csv", "keep_draws": [1]}, "objective": {"metric": "loo_elpd", "mode": "max"}}
        result = self.sweep(**spec, space=listed(formula=["y ~ z", "y ~ x"]))
        self.assertEqual(self.numbers(result, "best"), [1])
        self.assertAlmostEqual(result["trials"][1]["metrics"]["b[x]/mean"], 2 - 10 / 665, delta=0.005)
        self.succeed("summary", self.folder / "out/trials" / result["best"])
        message = self.fail_with(*self.words(spec | {"space": listed(formula=["y ~ z", "y ~ w"])}))
        self.assertIn("space/formula/grid_search/1", message)

    def built(self, table, formulas, *options, name="m"):
        """What `run` says of a program that is written from these."""
        self.succeed("formula", *formulas, "--data", table, "--output", self.folder / f"{name}.stan", *options)
        return {"model": f"{name}.stan", "data": f"{name}.bindings.json", "keep_draws": True}

    def gappy(self):
        rows = "".join(f"{x},{x % 3 if x != 4 else ''},{9 + 2 * x + (-1) ** x}\n" for x in range(20))
        (self.folder / "t.csv").write_text("x,z,y\n" + rows)
        return self.folder / "t.csv"

    def test_formulas_keep_the_rest_of_a_built_model(self):
        own, simpler = ["y ~ x + z", "sigma ~ x"], ["y ~ z"]
        common = "--family", "student", "--link", "log", "--drop-incomplete", "--prior", "b[z]=normal(0, 0.3)"
        run = self.built(self.gappy(), own, *common, "--prior", "b[x]=normal(0, 0.7)")
        self.built(self.gappy(), simpler, *common, name="simpler")
        result = self.sweep(run=run, space=listed(formula=[own, simpler[0]]))
        for trial, name in zip(result["trials"], ("m.stan", "simpler.stan"), strict=True):
            kept = self.folder / "out/trials" / trial["id"] / "model.stan"
            self.assertEqual(kept.read_text(), (self.folder / name).read_text())

    def test_formulas_read_the_sheet_of_a_built_model(self):
        run = self.built(ROOT / "tests/data/tables/book.xlsx", ["u ~ 1"], "--sheet", "Sites")
        trial = self.sweep(run=run, space=listed(formula=["u ~ 1"]))["trials"][0]
        kept = self.folder / "out/trials" / trial["id"] / "model.stan"
        self.assertEqual(kept.read_text(), (self.folder / "m.stan").read_text())

    def test_formulas_lose_nothing_of_a_built_model_silently(self):
        run = self.built(self.gappy(), ["y ~ x + z"], "--drop-incomplete")
        spec = {"run": run, "space": listed(formula=["y ~ x + z", "y ~ x"])}
        self.assertIn("different incomplete rows", self.finished(0, self.words(spec), {}).stderr)
        for change, message in (
            ({"objective": {"metric": "loo_elpd", "mode": "max"}}, "different incomplete rows"),
            ({"run": run | {"family": "student"}}, "run/family"),
            ({"space": spec["space"] | {"data": {"N": 3}}}, "space/data"),
        ):
            self.assertIn(message, self.fail_with(*self.words(spec | change)))
        bindings = json.loads((self.folder / run["data"]).read_text())
        bindings["variables"]["x"] = {"from": "x", "standardize": True}
        (self.folder / run["data"]).write_text(json.dumps(bindings))
        self.assertIn("it was edited", self.fail_with(*self.words(spec)))
        program = self.folder / run["model"]
        program.write_text(program.read_text().replace("normal(", "cauchy(", 1))
        self.assertIn("edited as Stan", self.fail_with(*self.words(spec)))

    def test_the_error_of_elpd_is_its_spread_over_seeds(self):
        spec = self.model("mu ~ normal(0, 1);", {}, objective={"metric": "loo_elpd", "mode": "max"})
        spec["space"] |= {"data": {"y": [0.4, 1, 1, 1.6]}, "sampler": listed(seed=list(range(60)))}
        result = self.sweep(**spec)
        metrics = [trial["metrics"] for trial in result["trials"]]
        spread = statistics.stdev(each["loo_elpd"] for each in metrics)
        self.assertAlmostEqual(statistics.mean(each["loo_elpd_mcse"] for each in metrics) / spread, 1, delta=0.25)
        self.assertIn("may be noise", result["headline"])

    def test_a_model_has_objectives(self):
        priors = {"mu": listed(**{"1": [-3, 2.5, 6]})}
        result = self.sweep(**self.model("mu ~ normal(0, 1);", priors, objective={"metric": "loo_elpd", "mode": "max"}))
        self.assertEqual(self.numbers(result, "best"), [1])
        result = self.sweep(**self.model("mu ~ normal(0, 1);", priors, objective={"metric": "mu/mean", "mode": "min"}))
        self.assertEqual(result["best_error"], result["trials"][0]["metrics"]["mu/mcse"])

    def test_mistakes_are_refused(self):
        for priors, keys, message in [
            ({"mv": "normal(0, 1)"}, {}, "space/priors/mv: unknown key"),
            ({"y": "normal(0, 1)"}, {}, "space/priors/y: unknown key"),
            ({"mu": {"3": 1}}, {}, "has 2 numbers"),
            ({"mu": 3}, {}, "space/priors/mu/1"),
            (listed(mu=["normal(0, 1)", "norml(0, 1)"]), {}, "norml"),
            ({"mu": {"2": "wide"}}, {}, "expected a finite number"),
            ({}, {"objective": {"metric": "mu", "mode": "min"}}, "a slash, and mean"),
            ({}, {"objective": {"metric": "elpd_loo", "mode": "max"}}, 'no metric "elpd_loo"'),
            ({}, {"objective": {"metric": "mu/mean", "mode": "max", "error": "mu/mcs"}}, 'no metric "mu/mcs"'),
            ({}, {"objective": LOSS, "pruning": {"method": "asha"}}, "cannot be pruned"),
        ]:
            with self.subTest(message):
                self.assertIn(message, self.fail_with(*self.words(self.model("mu ~ normal(0, 1);", priors, **keys))))


if __name__ == "__main__":
    unittest.main()

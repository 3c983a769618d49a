"""Translates Kernel Tuner's strategies and objectives."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from hone._connection import Search, tune_options
from hone._errors import BadInputError
from hone._reading import Record
from hone.kernel_tuner._launch import Config
from hone.kernel_tuner._rows import add_metrics

DEFAULT_ITERATIONS = 7
DEFAULT_FRACTION = 0.1
# Kernel Tuner has no limit, so scripts may count on slow builds and runs.
TIMEOUT_S = 60

# Each of these looks for a fast candidate in few tries, as Hone's model does.
_GUIDED = {
    *("adaptive_tabu_greywolf", "basinhopping", "bayes_opt", "diff_evo", "dual_annealing"),
    *("firefly_algorithm", "genetic_algorithm", "greedy_ils", "greedy_mls", "hybrid_vndx"),
    *("minimize", "mls", "ordered_greedy_mls", "pso", "pyatf_strategies", "simulated_annealing"),
    "skopt",
}
_HIGHER_IS_BETTER = dict.fromkeys(("time", "energy", "cost", "loss"), False) | dict.fromkeys(
    ("fitness", "GFLOP/s", "TFLOP/s", "GB/s", "TB/s", "GFLOPS/W", "TFLOPS/W", "GFLOP/J", "TFLOP/J"),
    True,
)


class Strategy:
    def __init__(
        self, name: Any, options: Mapping[str, Any] | None, iterations: int | None, seed: int | None
    ) -> None:
        plain: dict[str | None, Search] = {
            None: "exhaustive",
            "brute_force": "exhaustive",
            "random_sample": "random",
        }
        if not isinstance(name, str | None) or (name not in plain and name not in _GUIDED):
            raise BadInputError(
                f"Hone cannot honour strategy={name!r}; it has brute_force, random_sample, and its "
                f"own model in place of {', '.join(sorted(_GUIDED))}"
            )
        self.search = plain.get(name, "model")
        self._options = dict(options or {})
        known = ["max_fevals", "time_limit"] + ["fraction"] * (self.search == "random")
        for option, value in self._options.items():
            if option not in known and (option, value) != ("constraint_aware", True):
                raise BadInputError(
                    f"Hone cannot honour the strategy option {option}; it takes {', '.join(known)}"
                )
        if iterations is not None and iterations < 1:
            raise BadInputError(f"iterations must be at least 1, not {iterations}")
        # Left to itself, the model spends fewer samples on slow candidates.
        self.least_sample_count = iterations or (
            0 if self.search == "model" else DEFAULT_ITERATIONS
        )
        self.iterations = iterations or DEFAULT_ITERATIONS
        self._seed = seed

    def options(self, count_candidates: Callable[[], int]) -> Record:
        """A hone.v1.TuneOptions."""
        trials = self._options.get("max_fevals")
        if trials is None and self.search == "random":
            trials = math.ceil(self._options.get("fraction", DEFAULT_FRACTION) * count_candidates())
        bounds = tune_options(
            self._options.get("time_limit"),
            trials and int(trials),
            TIMEOUT_S,
            self._seed,
            self.search,
        )
        return bounds | {
            "no_early_stop": self.search != "model",
            "least_sample_count": self.least_sample_count,
        }


class Objective:
    """The column by which rows are ranked."""

    def __init__(
        self,
        name: Any,
        higher_is_better: bool | None,
        metrics: Config,
        params: Mapping[str, list[Any]],
    ) -> None:
        self.name = name or "time"
        if not isinstance(self.name, str) or self.name not in ("time", *metrics, *params):
            raise BadInputError(f"objective {name!r} is neither time nor one of the metrics")
        if higher_is_better is None and self.name not in _HIGHER_IS_BETTER:
            raise BadInputError(f"objective {name} needs objective_higher_is_better")
        is_higher = _HIGHER_IS_BETTER[self.name] if higher_is_better is None else higher_is_better
        self._sign = -1 if is_higher else 1
        self.is_speed = self._ranks_as_time(metrics if self.name != "time" else {}, params)

    def cost(self, row: Record) -> float:
        return float(self._sign * row[self.name])

    def _ranks_as_time(self, metrics: Config, params: Mapping[str, list[Any]]) -> bool:
        """Whether it worsens with the time and depends on nothing else, as GFLOP/s usually does."""
        first = {name: values[0] for name, values in params.items()}
        varied = [first | {name: value} for name, values in params.items() for value in values[1:]]
        try:
            costs = [
                {
                    self.cost(add_metrics(config | {"time": time}, metrics))
                    for config in (first, *varied)
                }
                for time in (0.001, 1.0, 1000.0)
            ]
        except Exception:
            return False  # The metric needs a real row.
        return all(len(own) == 1 for own in costs) and max(costs[0]) < max(costs[1]) < max(costs[2])

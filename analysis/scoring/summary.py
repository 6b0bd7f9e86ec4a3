"""Tables of scores: for all saccades, for classes of them, and for differences."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.arguments import as_tuple
from ...core.notebook import Brief, counted
from .intervals import Bootstrap, Estimate
from .metrics import N_BINS, SaccadeScores
from .references import OTHERS

_MEANS = ("auc", "shuffled_auc", "nss")


class Scoreboard(Brief):
    """Every model's scores on the same saccades.

    Attributes
    ----------
    saccades
        The scored rows of `Landings.saccades`. Each `which` below is a mask of these.
    models
        Each model's scores, in the same order.
    """

    def __init__(self, saccades: pd.DataFrame, models: Mapping[str, SaccadeScores], seed: int = 0) -> None:
        self.saccades, self.models = saccades, dict(models)
        self._bootstrap = Bootstrap(saccades["observer"], saccades["stimulus"], seed)
        self._ideal_shift = next(iter(models.values())).ideal_shift
        self._shifts = np.column_stack([100 * scores.shift for scores in models.values()])
        # Without a second observer the ceiling's maps are flat. Report it as missing, and not as chance.
        self._absent = np.array([name == OTHERS and scores.flat.all() for name, scores in models.items()])
        self._shifts[:, self._absent] = np.nan

    @property
    def ideal_doh(self) -> float:
        """The paper's DOH_I for the apertures in use, averaged over the saccades."""
        return float(self._ideal_shift.mean())

    def _summary(self) -> str:
        return f"{counted(len(self.models), 'model')} on {counted(len(self.saccades), 'saccade')}"

    def table(self) -> pd.DataFrame:
        """Return a row for each model with every metric: what `gaze score` writes."""
        doh = self._doh(None)
        table = self._doh_columns(doh).assign(doh_se_saccades=doh.saccade_se)
        for metric in _MEANS:
            values = np.column_stack([getattr(scores, metric) for scores in self.models.values()])
            mean = self._bootstrap.estimate(values)
            table[metric], table[f"{metric}_se"] = mean.value, mean.se
        table["kl"] = [scores.kl() for scores in self.models.values()]
        table.loc[self._absent, "doh":] = np.nan
        table["n_flat"] = [int(scores.flat.sum()) for scores in self.models.values()]
        first = ["model", "n", "doh", "doh_se", *_MEANS, "kl"]
        return table[first + [name for name in table if name not in first]]

    def ranking(self, which: np.ndarray | None = None) -> pd.DataFrame:
        """Return the models from low DOH to high, each with a paired test against the one before."""
        doh = self._doh(which)
        order = np.argsort(doh.value, kind="stable")
        steps = np.diff(self._shifts[:, order], axis=1, prepend=np.nan)
        step = self._bootstrap.estimate(steps, self._ideal_shift, which)
        table = self._doh_columns(doh).assign(doh_se_saccades=doh.saccade_se).iloc[order]
        return table.assign(step=step.value, step_se=step.se, p=step.p).reset_index(drop=True)

    def by(self, classes: pd.Series, levels: Sequence[Any]) -> pd.DataFrame:
        """Return each model's DOH at each of `levels` of `classes`. A level without saccades has no DOH."""
        tables = [self._doh_columns(self._doh((classes == level).to_numpy())) for level in levels]
        return pd.concat(tables, keys=levels, names=[classes.name]).reset_index(0).reset_index(drop=True)

    def contrasts(self, classes: pd.Series, levels: Sequence[str], unit: str) -> pd.DataFrame:
        """Return each model's difference in DOH between every two `levels`: the first minus the second.

        `unit` is what the classes are made of, `observer` or `stimulus`. A class with only one of them gets no
        standard error.
        """
        estimates = {level: self._doh((classes == level).to_numpy()) for level in levels}
        sizes = self.saccades[unit].groupby(classes).nunique()
        tables = []
        for first, second in itertools.combinations(levels, 2):
            difference = estimates[first] - estimates[second]
            if min(sizes[first], sizes[second]) < 2:
                difference = replace(difference, saccade_se=difference.saccade_se * np.nan)
            tables.append(_differences(difference, first=first, second=second, model=list(self.models)))
        return pd.concat(tables, ignore_index=True)

    def compare(self, first: str | Sequence[str], second: str | Sequence[str]) -> pd.DataFrame:
        """Return the mean DOH of the `first` models minus that of the `second`, paired by saccade."""
        first, second = as_tuple(first), as_tuple(second)
        shifts = pd.DataFrame(self._shifts, columns=list(self.models))
        gaps = shifts[list(first)].mean(axis=1) - shifts[list(second)].mean(axis=1)
        difference = self._bootstrap.estimate(gaps.to_numpy()[:, None], self._ideal_shift)
        return _differences(difference, first=", ".join(first), second=", ".join(second))

    def histograms(self) -> pd.DataFrame:
        """Return the shares of people's and of random saccades in each tenth of each model's range."""
        edges = np.arange(N_BINS + 1) / N_BINS
        tables = []
        for name in itertools.compress(self.models, ~self._absent):
            people, baseline = self.models[name].histograms()
            columns = {"model": name, "low": edges[:-1], "high": edges[1:]}
            tables.append(pd.DataFrame(columns | {"people": people, "random": baseline}))
        return pd.concat(tables, ignore_index=True)

    def per_saccade(self) -> pd.DataFrame:
        """Return a row for each saccade and a column `doh_MODEL` for each model, whose mean is its DOH."""
        names = [f"doh_{name}" for name in self.models]
        return pd.DataFrame(self._shifts / (self.ideal_doh or np.nan), self.saccades.index, names)

    def _doh(self, which: np.ndarray | None) -> Estimate:
        return self._bootstrap.estimate(self._shifts, self._ideal_shift, which)

    def _doh_columns(self, doh: Estimate) -> pd.DataFrame:
        limit = np.fmax(100, np.abs(doh.value))  # with two or three clips, Student's t reaches past the ideal
        low, high = np.clip(doh.interval, -limit, limit)
        columns = {"model": list(self.models), "n": np.where(self._absent, 0, doh.n)}
        return pd.DataFrame(columns | {"doh": doh.value, "doh_se": doh.se, "doh_low": low, "doh_high": high})


def _differences(difference: Estimate, **labels: Any) -> pd.DataFrame:
    low, high = difference.interval
    columns = {"difference": difference.value, "se": difference.se, "low": low, "high": high}
    return pd.DataFrame(labels | columns | {"p": difference.p})

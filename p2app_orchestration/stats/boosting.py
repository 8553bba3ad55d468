"""XGBoost for small tables of mostly indicators, at a fraction of its default cost."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import joblib
import numpy as np
import pandas as pd
import xgboost as xgb
from scipy import sparse

from p2app_orchestration.stats.regression.penalized_logistic import log_losses

MAX_BIN = 32
# Folds are scored every few rounds: near its minimum the loss is flat.
ROUNDS_PER_CHECK = 10
MAX_ROUNDS = 2000
# The loss has stopped falling when a check gains less than this share of it, per unit of the learning rate.
LEAST_GAIN = 0.05
# About 200 MB.
MOST_KEPT_VALUES = 20_000_000
_LAST_MATRICES: dict[str | None, list[tuple[xgb.DMatrix, xgb.DMatrix]]] = {}


def sparse_matrix(table: pd.DataFrame) -> sparse.csr_matrix:
    """The table without its missing values, nor the zeros of columns in which a zero and a gap cannot be confused."""
    columns = []
    for _, values in table.items():
        numbers = values.to_numpy(dtype=np.float32)
        rows = np.flatnonzero(numbers > 0 if (numbers >= 0).all() else ~np.isnan(numbers))
        columns.append((rows, numbers[rows]))
    starts = np.cumsum([0, *(len(rows) for rows, _ in columns)])
    rows, numbers = (np.concatenate(parts) for parts in zip(*columns, strict=True))
    return sparse.csc_matrix((numbers, rows, starts), shape=table.shape).tocsr()


@dataclass(frozen=True)
class BoostingProblem:
    matrix: sparse.csr_matrix
    labels: np.ndarray
    weights: np.ndarray
    parameters: Mapping[str, Any]
    seed: int
    max_bin: int = MAX_BIN

    def fit(self, rounds: int) -> xgb.Booster:
        data = self.quantized(np.ones(len(self.labels), dtype=bool))
        return xgb.train(self.full_parameters(), data, rounds)

    def quantized(self, rows: np.ndarray, bins: xgb.QuantileDMatrix | None = None) -> xgb.QuantileDMatrix:
        return xgb.QuantileDMatrix(
            self.matrix[rows], self.labels[rows], weight=self.weights[rows], max_bin=self.max_bin, ref=bins, nthread=1
        )

    def full_parameters(self) -> dict[str, Any]:
        rate = (self.weights @ self.labels + 0.5) / (self.weights.sum() + 1)
        return {
            "objective": "binary:logistic",
            "base_score": rate,
            "max_bin": self.max_bin,
            "nthread": 1,
            "seed": self.seed,
            # Otherwise the draws depend on which thread ran which fold.
            "seed_per_iteration": True,
            **self.parameters,
        }


@dataclass(frozen=True)
class CrossValidation:
    rounds: int
    log_loss: float
    # Per fold, for its validation rows.
    logits: list[np.ndarray]


def cross_validate(problem: BoostingProblem, validation_masks: Sequence[np.ndarray]) -> CrossValidation:
    """Boosts all folds in step, each on the rows outside it, until their mean log-loss stops falling."""
    matrices = _fold_matrices(problem, validation_masks)
    folds = [_Fold(problem, mask, *sides) for mask, sides in zip(validation_masks, matrices, strict=True)]
    best = CrossValidation(0, np.inf, [])
    with ExitStack() as stack:
        # XGBoost caches predictions per thread, so a fold that changed threads would walk all its trees again.
        lanes = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(min(joblib.cpu_count(), len(folds)))]
        for rounds in range(ROUNDS_PER_CHECK, MAX_ROUNDS + 1, ROUNDS_PER_CHECK):
            steps = [lane.submit(fold.advance) for fold, lane in zip(folds, cycle(lanes))]
            losses, logits = zip(*(step.result() for step in steps), strict=True)
            gain = best.log_loss - np.mean(losses)
            if gain > 0:
                best = CrossValidation(rounds, float(np.mean(losses)), list(logits))
            if gain <= LEAST_GAIN * problem.parameters["eta"] * best.log_loss:
                break
    return best


def predict_logits(booster: xgb.Booster, matrix: sparse.csr_matrix) -> np.ndarray:
    return booster.inplace_predict(matrix, predict_type="margin").astype(float) if matrix.shape[0] else np.zeros(0)


def _fold_matrices(problem: BoostingProblem, masks: Sequence[np.ndarray]) -> list[tuple[xgb.DMatrix, xgb.DMatrix]]:
    """Each fold's two sides. The next model, or the next candidate of a search, mostly needs the same ones."""
    key = joblib.hash((problem.matrix, problem.labels, problem.weights, problem.max_bin, list(masks)))
    if not (matrices := _LAST_MATRICES.get(key)):
        _LAST_MATRICES.clear()
        bins = problem.quantized(np.ones(len(problem.labels), dtype=bool))
        matrices = [(problem.quantized(~mask, bins), xgb.DMatrix(problem.matrix[mask], nthread=1)) for mask in masks]
        if problem.matrix.nnz * len(masks) <= MOST_KEPT_VALUES:
            _LAST_MATRICES[key] = matrices
    return matrices


class _Fold:
    def __init__(
        self, problem: BoostingProblem, is_validation: np.ndarray, training: xgb.DMatrix, validation: xgb.DMatrix
    ) -> None:
        self._training, self._validation = training, validation
        self._labels, self._weights = problem.labels[is_validation], problem.weights[is_validation]
        # Listed matrices keep their predictions, so scoring only walks the new trees.
        self._booster = xgb.Booster(problem.full_parameters(), [self._training, self._validation])

    def advance(self) -> tuple[float, np.ndarray]:
        done = self._booster.num_boosted_rounds()
        for index in range(done, done + ROUNDS_PER_CHECK):
            self._booster.update(self._training, index)
        logits = self._booster.predict(self._validation, output_margin=True, validate_features=False).astype(float)
        return float(np.average(log_losses(self._labels, logits), weights=self._weights)), logits

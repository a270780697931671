"""Sentence classifiers that are fitted in one pass, without JAX."""

from summjax.extractive.learners.decision_tree import DecisionTree
from summjax.extractive.learners.hmm import HiddenMarkovModel
from summjax.extractive.learners.learner import Learner
from summjax.extractive.learners.naive_bayes import NaiveBayes

__all__ = ["LEARNERS", "Learner"]

LEARNERS: dict[str, type[Learner]] = {
    "naive_bayes": NaiveBayes,
    "decision_tree": DecisionTree,
    "hmm": HiddenMarkovModel,
}

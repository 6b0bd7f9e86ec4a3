"""Predictors of how often a sequence's target is seen."""

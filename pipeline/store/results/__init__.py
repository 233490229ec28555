"""Persistence of choppings, features, predictions and measurements."""

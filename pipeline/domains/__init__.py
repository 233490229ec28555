"""Choppings, the methods that compute them, and the measures that compare them."""

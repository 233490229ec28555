"""Writing choppings in other programs' formats."""

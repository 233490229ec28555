"""KluDo's classifier and bandwidths."""

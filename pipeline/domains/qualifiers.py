"""The facts that limit what may be concluded from a chopping."""

from enum import StrEnum


class Qualifier(StrEnum):
    STALE = "stale"  # another version of the method than the current one computed it
    TRAINED_ON = "trained_on"  # the method's model was trained on the chain
    OBSOLETE = "obsolete"  # the wwPDB has removed the chain's entry
    WITHDRAWN = "withdrawn"  # the chain's file has changed, and no longer contains it

"""The classes and losses on the pages of notebooks 02 and 05, as we wrote them.

While one is unedited, the package's faster version and its records stand in for it.
`tests/notebook/test_pages.py` holds the two equal, and prints the hashes for this table.
"""

from typing import Any

from semattn import custom
from semattn.source_hashes import code_hash

#: The hash of each definition, and the value of a config's field that stands in for it.
STAND_INS: dict[str, str | None] = {
    # Notebook 02
    "513932320f5ea491": None,  # TreeCell
    "f0fc036dd96cd486": None,  # SelfAttention
    "e36bac2f917daab8": None,  # hop_penalty
    "61c616043a63085a": None,  # Squash
    "1413b3b00cbdf299": "pair",  # Head
    "53e4213857522ad0": "kld",  # kl_loss
    # Notebook 05
    "ddba7b6aaca47e9b": "gru",  # Encoder
    "515581b062df48f8": None,  # Attention
    "7ddd9a71db335dff": None,  # Head
    "2bb5e3ae42cdc459": "nll",  # nll
    "652c8650f0c91ca5": "mse",  # mse
    "1af450260d820545": "kld",  # kld
    "792b4d65e022bcc2": "pcc",  # pcc
}


def hash_of(definition: Any) -> str:
    """It covers the helpers and constants that the definition uses."""
    return code_hash(custom.standalone(definition))

"""The classes, losses and configs on the pages of the papers' notebooks, as we wrote them.

While a class or a loss is unedited, the package's faster version and its records stand in for it.
`tests/notebook/test_pages.py` holds the two equal, and prints the hashes for this table.
"""

from collections.abc import Callable
from typing import Any

from semattn import custom
from semattn.errors import SemattnError
from semattn.models.config import Config, La, Tai, Zhuang
from semattn.source_hashes import code_hash

#: For each definition on a page: its hash, and the value of a config's field that stands in for it.
PAGES: dict[str, dict[str, tuple[str, str | None]]] = {
    "02_tree_attention": {
        "TreeCell": ("513932320f5ea491", None),
        "SelfAttention": ("f0fc036dd96cd486", None),
        "hop_penalty": ("e36bac2f917daab8", None),
        "Squash": ("61c616043a63085a", None),
        "Head": ("1413b3b00cbdf299", "pair"),
        "kl_loss": ("53e4213857522ad0", "kld"),
    },
    "05_loss_comparison": {
        "Encoder": ("ddba7b6aaca47e9b", "gru"),
        "Attention": ("515581b062df48f8", None),
        "Head": ("7ddd9a71db335dff", None),
        "nll": ("2bb5e3ae42cdc459", "nll"),
        "mse": ("652c8650f0c91ca5", "mse"),
        "kld": ("1af450260d820545", "kld"),
        "pcc": ("792b4d65e022bcc2", "pcc"),
    },
}
#: The variables that the pages label "as released" or "as written", and what gives each its value.
PRESETS: dict[str, dict[str, Callable[[], Config]]] = {
    "02_tree_attention": {"released": La.as_released, "written": La.as_written, "baseline": Tai},
    "03_attention_figures": {"released": La.as_released},
    "05_loss_comparison": {"paper": Zhuang.as_written},
    "06_embedding_ablation": {"paper": Zhuang.as_written},
    "07_sts2017": {"paper": Zhuang.as_written},
    "08_is_attention_faithful": {"tree": La.as_released, "gru": Zhuang.as_written},
    "12_la_next_steps": {"released": La.as_released, "baseline": Tai},
}
STAND_INS = dict(each for page in PAGES.values() for each in page.values())


def hash_of(definition: Any) -> str:
    """It covers the helpers and constants that the definition uses."""
    return code_hash(custom.KNOWN[custom.register(definition)])


def stand_in(definition: Any) -> Any:
    """The value that stands in for a definition, or the definition itself if it is not ours."""
    return STAND_INS.get(hash_of(definition), definition)


def edited(notebook: str, namespace: dict[str, Any]) -> list[str]:
    """The names of a page's definitions that now hold something else."""

    def is_edited(name: str, expected: str) -> bool:
        try:
            return hash_of(namespace[name]) != expected
        except SemattnError:  # Ours can all be read.
            return True

    page = PAGES.get(notebook, {})
    return [name for name, (own, _) in page.items() if name in namespace and is_edited(name, own)]

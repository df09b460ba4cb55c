"""Models: what sets one make of modem apart from another, each in a TOML file."""

from pathlib import Path

MODEL_NAMES = (
    *("plain", "conexant", "usr", "hayes-2400"),
    *("zimodem", "wifi232", "retro-wifi", "tcpser"),
)


def model_text(name: str) -> str:
    """The file of one of MODEL_NAMES, to copy and edit."""
    if name not in MODEL_NAMES:
        raise ValueError(f"there is no model {name!r}: choose from {', '.join(MODEL_NAMES)}")
    return Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8")

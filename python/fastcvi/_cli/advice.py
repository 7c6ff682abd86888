"""The library's advice names its keywords. Here they become the options that do the same."""

_OPTIONS = {
    "widen k_range": "raise --max-k",
    "lower k_range": "lower --min-k or --max-k",
    "noise_label=None": "--noise-label=''",
    "categorical=True": "--categorical",
}


def in_option_terms(text: str) -> str:
    for keyword, option in _OPTIONS.items():
        text = text.replace(keyword, option)
    return text

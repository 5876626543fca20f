"""Put together the `state:` and `checks:` sections of a new graft.yaml."""

from collections import Counter

from graft.config.starter import go, javascript, python, queries, rust
from graft.config.starter.offer import Offer
from graft.config.starter.survey import Survey

_LANGUAGES = {"python": python, "js": javascript, "go": go, "rust": rust}
_INTRODUCTION = """
  # The queries below run this project's tools. To turn one on, uncomment it and
  # its check, or run: graft init --enable NAME
"""


def find_offers(survey: Survey) -> list[Offer]:
    found = [(name, each) for name, module in _LANGUAGES.items() for each in module.offers(survey)]
    roles = Counter(offer.role for _, offer in found)
    return [
        offer._replace(prefix=f"{language}-") if roles[offer.role] > 1 else offer
        for language, offer in found
    ]


def compose(survey: Survey, offers: list[Offer]) -> dict[str, str]:
    """Return the indented text of each section by its key."""
    state = queries.suited_to(survey.paths, survey.prefix)
    if not offers:
        return {"state": state}
    blocks = [_commented(offer.query_lines()) for offer in offers]
    return {
        "state": "\n".join([state + _INTRODUCTION, *blocks]),
        "checks": _commented([offer.check_line() for offer in offers]),
    }


def _commented(lines: list[str]) -> str:
    return "".join(f"  # {line}\n" for line in lines)

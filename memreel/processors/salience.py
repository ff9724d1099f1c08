"""How much a sentence is worth remembering."""

from memreel.text.terms import terms


def salience(text: str) -> float:
    about_self = bool({"i", "i'm", "my", "we"} & set(text.lower().split()))
    return min(1.0, 0.5 * about_self + 0.04 * len(terms(text)))

"""Puts any model's cosines on one scale, that of the default model, so that one set of thresholds serves all.

To e5, unrelated texts are 0.78 alike, and to all-MiniLM 0.05. A few fixed sentences show where a model stands.
"""

from collections.abc import Callable
from itertools import combinations
from statistics import mean
from typing import Any, NamedTuple

# Each is one statement in two wordings.
_PARAPHRASES = (
    ("Failed jobs are retried after a growing delay", "A job that fails is tried again, waiting longer each time"),
    ("Prices are stored as whole cents", "We keep amounts of money as an integer number of cents"),
    ("She prefers short meetings in the morning", "Her choice is a brief meeting early in the day"),
    ("The login page crashes on old phones", "Signing in fails with a crash on older mobile devices"),
    ("Water the tomatoes twice a week", "The tomato plants need watering two times per week"),
    ("Photos are shrunk before they are uploaded", "Images get resized ahead of the upload"),
)
# The second and the fifth, in Korean and in Russian.
_TRANSLATIONS = {1: "가격은 정수 센트 단위로 저장됩니다", 4: "Поливайте помидоры два раза в неделю"}
# What the default model gives for these sentences.
_UNRELATED, _PARAPHRASE = 0.03, 0.75
_UNRELATED_TOKENS, _PARAPHRASE_TOKENS = 0.11, 0.63


class Calibration(NamedTuple):
    slope: float = 1.0
    offset: float = 0.0
    is_multilingual: bool = False

    def scale(self, cosine: float) -> float:
        return min(self.slope * cosine + self.offset, 1.0)


def calibrate(embed: Callable[[str], Any]) -> Calibration:
    firsts = [embed(first) for first, _ in _PARAPHRASES]
    unrelated = mean(float(one @ other) for one, other in combinations(firsts, 2))
    alike = mean(float(first @ embed(second)) for first, (_, second) in zip(firsts, _PARAPHRASES, strict=True))
    calibration = _line((unrelated, alike), (_UNRELATED, _PARAPHRASE))
    translated = min(float(firsts[place] @ embed(text)) for place, text in _TRANSLATIONS.items())
    return calibration._replace(is_multilingual=calibration.scale(translated) > _PARAPHRASE / 2)


def calibrate_tokens(embed_tokens: Callable[[str], Any]) -> Calibration:
    """For the cosine of a token to the nearest token of another text."""

    def nearness(one: str, other: str) -> float:
        return float((embed_tokens(one) @ embed_tokens(other).T).max(axis=1).mean())

    unrelated = mean(nearness(one, other) for (one, _), (other, _) in combinations(_PARAPHRASES, 2))
    alike = mean(nearness(first, second) for first, second in _PARAPHRASES)
    return _line((unrelated, alike), (_UNRELATED_TOKENS, _PARAPHRASE_TOKENS))


def _line(found: tuple[float, float], wanted: tuple[float, float]) -> Calibration:
    slope = (wanted[1] - wanted[0]) / max(found[1] - found[0], 0.01)
    return Calibration(slope, wanted[0] - slope * found[0])

"""Options that tasks and experiments share."""

from dataclasses import dataclass
from typing import get_args

from texsynth.defaults import QUALITY, SEED, Quality
from texsynth.options.schema import Settings, option
from texsynth.options.values import choice, whole


@dataclass(frozen=True, kw_only=True)
class WithSeed(Settings):
    seed: int = option(whole(0), "The same seed gives the same result.", SEED)


@dataclass(frozen=True, kw_only=True)
class WithQuality(WithSeed):
    quality: Quality = option(choice(*get_args(Quality)), "Trades time for quality.", QUALITY)

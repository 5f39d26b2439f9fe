"""The map's colours and what they mean. They stay apart under the common colour blindnesses."""

from bisect import bisect_right
from dataclasses import dataclass

from maizewatch.core.diagnosis import Diagnosis


@dataclass(frozen=True)
class Swatch:
    colour: str
    meaning: str

    @property
    def rgb(self) -> list[int]:
        return list(bytes.fromhex(self.colour[1:]))


# Fixed steps, so that a colour means the same on every farm and day. Darker is always worse.
DENSITY_STEPS = (0.1, 0.5, 1, 2, 4)
NONE_FOUND = Swatch("#cfe2ee", "none found")
DENSITIES = (
    Swatch("#fcf1b8", "under 0.1"),
    Swatch("#fbcb67", "0.1–0.5"),
    Swatch("#f79540", "0.5–1"),
    Swatch("#dd513a", "1–2"),
    Swatch("#9b2963", "2–4"),
    Swatch("#420a68", "4 or more"),
)
TOO_LITTLE_SEEN = Swatch("#b4b4b4", "too little seen")
NOT_FLOWN = Swatch("#ffffff", "not flown")

DIAGNOSES = {
    diagnosis: Swatch(colour, diagnosis.label)
    for diagnosis, colour in {
        Diagnosis.NORTHERN_LEAF_BLIGHT: "#d55e00",
        Diagnosis.GRAY_LEAF_SPOT: "#0072b2",
        Diagnosis.RUST: "#f0e442",
        Diagnosis.FALL_ARMYWORM: "#000000",
        Diagnosis.HEALTHY: "#009e73",
    }.items()
}
NO_ANSWER = Swatch("#b4b4b4", "no answer")


def density_swatch(lesions_per_m2: float | None) -> Swatch:
    if lesions_per_m2 is None:
        return TOO_LITTLE_SEEN
    return DENSITIES[bisect_right(DENSITY_STEPS, lesions_per_m2)] if lesions_per_m2 else NONE_FOUND


def sighting_swatch(verdict: Diagnosis | None) -> Swatch:
    return DIAGNOSES[verdict] if verdict else NO_ANSWER


def density_legend() -> str:
    swatches = (NONE_FOUND, *DENSITIES, TOO_LITTLE_SEEN, NOT_FLOWN)
    return _html("Blight-sized lesions per m², from above", swatches, radius="2px")


def sighting_legend() -> str:
    return _html("Single photos", (*DIAGNOSES.values(), NO_ANSWER), radius="50%")


def _html(title: str, swatches: tuple[Swatch, ...], radius: str) -> str:
    items = "".join(
        f'<span><span style="display:inline-block;width:.9em;height:.9em;vertical-align:-.1em;'
        f'border:1px solid #888;border-radius:{radius};background:{swatch.colour}"></span> '
        f"{swatch.meaning}</span>"
        for swatch in swatches
    )
    style = "display:flex;flex-wrap:wrap;gap:.2em 1em;font-size:.85rem"
    return f'<div style="{style}"><b style="width:100%">{title}</b>{items}</div>'

"""Runs every bundled study, and writes gallery.md beside this file, with pictures from the reports."""

import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from emdesign import load_study
from emdesign.jobs.result import Result
from emdesign.report.headline import Headline
from emdesign.report.objective_map import objective_map
from emdesign.report.page import Picture, styled
from emdesign.report.subjects import subject_sections

DOCS = Path(__file__).parent
HEIGHT = 330  # pixels: two pictures side by side then fill a page's width

INTRODUCTION = """\
# Gallery

These studies come with emdesign. `emdesign run NAME` runs one, and `emdesign new NAME` copies it for you to edit. Start
from the one that is nearest to your own job. `python docs/make_gallery.py` makes this page, from each study's report.
"""


@dataclass(frozen=True)
class Exhibit:
    study: str
    text: str
    pictures: tuple[str, ...]  # words from their captions in the report


PART, FIELD, MAP = "The part, to scale", "Cross-section", "The designs tried"
CHAPTERS = {
    "Power inductors": [
        Exhibit(
            "buck_catalogue",
            "You give the converter's numbers. emdesign [chooses](catalogue.md) the core, material, gap and winding.",
            (PART, "hot spot"),
        ),
        Exhibit(
            "gapped_inductor",
            "The gap's fringing field heats the nearest foils, so the gap, the turns and the foil are chosen together.",
            (FIELD, "loss in each turn"),
        ),
        Exhibit(
            "power_inductor",
            "A drum core from the catalogue, with its saturation and its own heating.",
            (FIELD, "Inductance against current"),
        ),
        Exhibit(
            "pfc_inductor",
            "A powder core loses permeability as the line current rises, so the ripple changes over the line cycle.",
            (PART, "Inductance against current"),
        ),
        Exhibit(
            "solenoid",
            "Two variables and one constraint: the simplest study, and the one to read first.",
            ("Close-up", MAP),
        ),
        Exhibit(
            "solenoid_broadband",
            "The same coil, with the frequency as a further variable.",
            ("Resistance without", "Inductance without"),
        ),
        Exhibit(
            "wireless_pad",
            "Two coils with ferrite plates and a shield, described as [your own shapes](revolved.md).",
            (PART, FIELD),
        ),
    ],
    "Common-mode chokes": [
        Exhibit(
            "choke_catalogue",
            "A standard toroid, material and wire, within limits on inductance and temperature.",
            (PART, "Impedance, with"),
        ),
        Exhibit(
            "choke",
            "A ring of any size, with the leakage inductance that the differential mode needs.",
            ("Common mode:", "Differential mode:"),
        ),
        Exhibit(
            "choke_placement",
            "Two chokes couple through their leakage fields, except at one angle.",
            (PART, MAP),
        ),
        Exhibit(
            "choke_pair",
            "The same two chokes in 2D, placed for the least total inductance.",
            ("Differential mode:", MAP),
        ),
    ],
    "EMC filters": [
        Exhibit(
            "offline_filter",
            "The [emission test](emission.md) is predicted from the converter's switching waveforms.",
            ("against CISPR", "Sdd21"),
        ),
        Exhibit(
            "automotive_filter",
            "A DC filter must pass the emission test, and must not make the converter's control loop unstable.",
            ("against CISPR", "Middlebrook"),
        ),
        Exhibit(
            "mains_filter",
            "Attenuation masks for both modes, with a choke from the catalogue and capacitors in standard values.",
            ("Scc21", "Sdd21"),
        ),
        Exhibit(
            "filter_layout",
            "The [layout](layout.md) is chosen so that the choke's leakage field cancels the capacitors' ESL.",
            ("The board from above", "Sdd21"),
        ),
        Exhibit(
            "emc_filter",
            "A choke's dimensions are tuned for an S-parameter.",
            ("S22", "Scc21"),
        ),
    ],
}


# For the README: the first picture of each of these studies.
OVERVIEW = ("buck_catalogue", "gapped_inductor", "offline_filter", "filter_layout")


def panels(result: Result, wanted: tuple[str, ...]) -> list[Image.Image]:
    """For each of the `wanted` words, the first of the report's pictures that has them in its caption."""
    sections = subject_sections(result.evaluation(), result)
    pictures = [item for section in sections for item in section.items if isinstance(item, Picture)]
    pictures += objective_map(result)
    found = []
    for words in wanted:
        figure = next(picture.figure for picture in pictures if words in picture.caption)
        figure.savefig(file := io.BytesIO(), format="png", dpi=HEIGHT / figure.get_figheight())
        found.append(Image.open(file))
    return found


def save_side_by_side(images: list[Image.Image], path: Path) -> None:
    whole, left = Image.new("RGB", (sum(image.width for image in images), HEIGHT), "white"), 0
    for image in images:
        whole.paste(image, (left, 0))
        left += image.width
    whole.quantize(dither=Image.Dither.NONE).save(path, optimize=True)


def section(exhibit: Exhibit, result: Result) -> str:
    headline = Headline.of(result)
    chosen = ", ".join(f"{name} = {value}" for name, value in headline.chosen)
    design = headline.summary if "shape" in result.design else f"{chosen}."
    rows = [f"| {name} | {value} | {asked} |" for name, value, asked, _ in headline.deciding]
    parts = [
        f"### `{exhibit.study}`",
        f"**{result.study.title}.** {exhibit.text}",
        f"![From the report of {exhibit.study}](images/gallery/{exhibit.study}.png)",
        f"The answer: {design}",
        "\n".join([f"| On `{headline.model}` | It has | The study asks for |", "|---|---|---|", *rows]),
    ]
    return "\n\n".join(parts)


def main() -> None:
    page, drawn = [INTRODUCTION.rstrip()], {}
    for title, exhibits in CHAPTERS.items():
        page.append(f"## {title}")
        for exhibit in exhibits:
            result = load_study(exhibit.study).run()
            page.append(section(exhibit, result))
            drawn[exhibit.study] = panels(result, exhibit.pictures)
            save_side_by_side(drawn[exhibit.study], DOCS / f"images/gallery/{exhibit.study}.png")
    save_side_by_side([drawn[study][0] for study in OVERVIEW], DOCS / "images/overview.png")
    (DOCS / "gallery.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with styled():
        main()

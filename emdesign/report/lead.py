"""A report's first screen: the part's picture beside the figures that decide."""

from collections.abc import Sequence
from dataclasses import replace

from emdesign.report.headline import Headline
from emdesign.report.page import Grid, Item, Picture, Section, Stack

VERDICT = "Margins"  # the title of a subject's own section whose notes join the headline's verdict


def verdict_of(headline: Headline, sections: Sequence[Section], searched: bool) -> str:
    own = (note for section in sections if section.title == VERDICT for note in section.notes)
    return " ".join([headline.verdict(searched), *own]).strip()


def with_lead(headline: Headline, sections: Sequence[Section]) -> list[Section]:
    """A leading section, which takes the portrait or else the first picture of the `sections`, and then the rest."""
    pictures = [item for section in sections for item in section.items if isinstance(item, Picture)]
    pictures = ([each for each in pictures if each.portrait] or pictures)[:1]
    grids = [Grid(f"Solved on {headline.model}", (), headline.deciding), Grid("Design", (), headline.chosen)]
    is_beside_picture = any(grid.rows for grid in grids) and any(not each.wide for each in pictures)
    figures: Sequence[Item] = [Stack(grids)] if is_beside_picture else grids
    rest = [replace(each, items=[item for item in each.items if item not in pictures]) for each in sections]
    rest = [replace(each, notes=()) if each.title == VERDICT else each for each in rest]
    return [Section("", [*figures, *pictures]), *rest]

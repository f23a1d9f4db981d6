"""One `Response` of placed parts, from each part's own and their interaction.

The impedances hold the whole interaction. Where no more is known of its cores' flux, a part sees its neighbours as the
change of its own currents that would link as much flux with its windings. Their fields make no eddy currents in its
wire.

Shapes: F frequencies, W windings and R regions of all parts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.materials import Core
from emdesign.solvers.line_capacitance import capacitance_of_parts
from emdesign.solvers.projection import at_least
from emdesign.solvers.response import Response

_TINY = np.finfo(float).tiny


def joined(
    assembly: Assembly,
    alone: Sequence[Response],
    interaction: Array,
    lagging: Callable[[], Array] | None = None,
    added: Mapping[int, Array] | None = None,
    bias: Array | None = None,
) -> Response:
    """The response of all windings, without the fields in space.

    Args:
        assembly: The placed parts.
        alone: Each one's response in open space.
        interaction: (F, W, W), as from `layout.interaction`.
        lagging: Gives each region's share (R, F, W, W) of its imaginary part, if the model knows them.
        added: What the others add to the flux density (F, S, W) in the sections of those parts where that is known.
        bias: (W,), the direct currents that all these hold for.
    """
    frequency = alone[0].frequency
    omega = 2 * np.pi * frequency[:, None, None]
    resistance = _diagonal([each.resistance for each in alone])
    inductance = _diagonal([each.inductance for each in alone])
    in_own_cores = _diagonal([each.core_resistance for each in alone])
    # The parts and their interaction come from different solves, whose errors must not add up to a source of power.
    in_cores = at_least(in_own_cores - omega * interaction.imag, 0)

    own_linkage = inductance - 1j * in_own_cores / np.maximum(omega, _TINY)
    equivalent = np.eye(inductance.shape[-1]) + np.linalg.solve(own_linkage, interaction)  # (F, W, W), of currents
    own_sections = _diagonal([each.section_flux_density for each in alone])
    sections = own_sections @ equivalent
    starts = np.cumsum([0, *(each.section_flux_density.shape[1] for each in alone)])
    for part, flux_density in (added or {}).items():
        rows = slice(starts[part], starts[part + 1])
        sections[:, rows] = own_sections[:, rows] + flux_density
    bias_flux_density = None
    if bias is not None:
        of_neighbours = (sections - own_sections)[0].real @ bias
        bias_flux_density = np.concatenate([_bias_flux_density(each) for each in alone]) + of_neighbours

    def by_part(currents: Array) -> Iterator[tuple[Response, Array]]:
        ends = np.cumsum([len(part.windings) for part in assembly.parts])
        return zip(alone, np.split(np.asarray(currents), ends[:-1]), strict=True)

    def core_field(currents: Array) -> list[tuple[Array, Array]]:
        fields = [each.core_field(own) for each, own in by_part(equivalent[0] @ currents) if each.core_field]
        return list(chain.from_iterable(fields))

    def turn_losses(currents: Array) -> Array:
        return np.concatenate([each.turn_losses(own) for each, own in by_part(currents) if each.turn_losses])

    def split_resistance() -> Array:
        shares = _own_shares(assembly, alone)
        of_regions = shares[: len(assembly.regions)]
        if lagging is not None:
            of_regions -= omega * lagging()
        is_core = [isinstance(region.material, Core) for region in assembly.regions]
        if any(is_core):
            of_regions[is_core] += _loss_weights(assembly, frequency) * (in_cores - of_regions[is_core].sum(axis=0))
        return shares

    def turn_inductance() -> Array:
        """A neighbour links a part's turns much as its own current does, and so changes no inner resonance."""
        return _diagonal([each.turn_inductance() for each in alone if each.turn_inductance])

    def capacitance() -> Array:
        return capacitance_of_parts(assembly, [each.capacitance() for each in alone if each.capacitance])

    has_core_fields = all(each.core_field for each, part in zip(alone, assembly.parts, strict=True) if part.cores)
    return Response(
        frequency,
        resistance - in_own_cores + in_cores,
        inductance + interaction.real,
        in_cores,
        section_flux_density=sections,
        bias_flux_density=bias_flux_density,
        warnings=tuple(dict.fromkeys(warning for each in alone for warning in each.warnings)),
        split_resistance=cache(split_resistance),
        turn_losses=turn_losses if all(each.turn_losses for each in alone) else None,
        core_field=core_field if assembly.cores and has_core_fields else None,
        turn_inductance=turn_inductance if all(each.turn_inductance for each in alone) else None,
        capacitance=cache(capacitance) if all(each.capacitance for each in alone) else None,
        inner_capacitance=_inner_capacitance(assembly, alone),
    )


def _diagonal(blocks: Sequence[Array]) -> Array:
    """Stacks of matrices, along the diagonal of one."""
    rows, columns = np.cumsum([(0, 0), *(block.shape[-2:] for block in blocks)], axis=0).T
    whole = np.zeros((*blocks[0].shape[:-2], rows[-1], columns[-1]), np.result_type(*blocks))
    for k, block in enumerate(blocks):
        whole[..., rows[k] : rows[k + 1], columns[k] : columns[k + 1]] = block
    return whole


def _bias_flux_density(alone: Response) -> Array:
    """(S,): it is 0 in a part that was solved without bias."""
    known = alone.bias_flux_density
    return np.zeros(alone.section_flux_density.shape[1]) if known is None else known


def _own_shares(assembly: Assembly, alone: Sequence[Response]) -> Array:
    """(R + W, F, W, W): what each region and then each winding dissipates in its own part's field."""
    idle = [np.zeros_like(each.resistance) for each in alone]
    of_regions, of_windings = [], []
    for k, (part, response) in enumerate(zip(assembly.parts, alone, strict=True)):
        shares = [_diagonal([*idle[:k], own, *idle[k + 1 :]]) for own in response.dissipation().values()]
        of_regions += shares[: len(part.regions)]
        of_windings += shares[len(part.regions) :]
    return np.array(of_regions + of_windings)


def _loss_weights(assembly: Assembly, frequency: Array) -> Array:
    """(cores, F, 1, 1): the shares of a loss whose place is not known. At equal flux, a loss goes with Im(1/μ)."""
    lossiness = np.array([abs((1 / core.material.permeability(frequency)).imag) for core in assembly.cores]) + _TINY
    return (lossiness / lossiness.sum(axis=0))[..., None, None]


def _inner_capacitance(assembly: Assembly, alone: Sequence[Response]) -> Array | None:
    if all(each.inner_capacitance is None for each in alone):
        return None
    turns = [sum(winding.loop_count for winding in part.windings) for part in assembly.parts]
    known = [each.inner_capacitance for each in alone]
    return np.concatenate([np.zeros(count) if own is None else own for count, own in zip(turns, known, strict=True)])

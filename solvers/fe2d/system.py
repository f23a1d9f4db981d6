"""A symmetric system Σ θ_q·A_q, kept as element matrices. Its terms A_q are real, and go by their names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from emdesign.arrays import Array

Coefficients = Mapping[str, complex]

# glibc returns freed memory to the system, and faults it in again, until it has once freed a block this large.
# That takes a fifth of a sweep's time.
np.empty(30_000_000, np.uint8)


@dataclass(frozen=True)
class ElementGroup:
    """C copies of E elements with n unknowns each. The copies share their matrices."""

    dofs: Array  # (C, E, n)
    terms: dict[str, Array]  # (E, n, n) each
    shared: int  # An element's first unknowns are shared with other elements, and the rest are its own.
    # Where the elements enclose unknowns that nothing outside the copy sees: which of theirs (E, n) lie on its rim.
    rim: Array | None = None
    # (n,): a constant field, where every term is blind to it. Taking it off first spares the terms its rounding.
    constant: Array | None = None

    @property
    def by_element(self) -> Array:
        """The unknowns as (E, n, C)."""
        return self.dofs.transpose(1, 2, 0)

    def only(self, copies: Array) -> "ElementGroup":
        """Some of its copies."""
        return replace(self, dofs=self.dofs[copies])

    def local(self, fields: Array) -> Array:
        """Fields (size, R) as (E, n, C·R)."""
        local = gather(fields, self.by_element)
        if self.constant is None:
            return local
        return local - self.constant[:, None] * local[:, :1]

    def times(self, name: str, local: Array) -> Array:
        """A term times `local` fields, without making its matrices complex."""
        product = self.terms[name] @ local.view(float)
        return product.view(local.dtype)


@dataclass(frozen=True)
class System:
    """The sum of groups of elements."""

    groups: list[ElementGroup]
    size: int
    grounded: Array  # unknowns held at zero

    def apply(self, coefficients: Coefficients, fields: Array) -> Array:
        """Σ θ_q·A_q·X over the terms that `coefficients` names, for fields X (size, R)."""
        result = np.zeros_like(fields, np.result_type(fields, *coefficients.values()), order="C")
        for group in self.groups:
            if names := sorted(group.terms.keys() & coefficients.keys()):
                local = group.local(fields)
                product = sum(coefficients[name] * group.times(name, local) for name in names)
                scatter(result, group.by_element, np.asarray(product))
        return result


def project(groups: list[ElementGroup], fields: Array) -> dict[str, Array]:
    """Each term's Xᴴ·A·X (R, R).

    Args:
        groups: Whose elements make up A.
        fields: X, (size, R).
    """
    count = fields.shape[1]
    forms: dict[str, Array] = {}
    for group in groups:
        local = group.local(fields)
        adjoint = local.reshape(-1, count).conj().T
        for name in group.terms:
            applied = group.times(name, local).reshape(-1, count)
            forms[name] = forms.get(name, 0) + adjoint @ applied
    return forms


def gather(fields: Array, dofs: Array) -> Array:
    """(E, n, C·R): the rows `dofs` (E, n, C) of fields (size, R)."""
    elements, unknowns, _ = dofs.shape
    return fields.take(dofs, axis=0).reshape(elements, unknowns, -1)


def scatter(target: Array, dofs: Array, values: Array) -> None:
    """Add `values` (E, n, C·R) to the rows `dofs` (E, n, C) of a C-ordered `target` (size, R)."""
    columns = target.shape[1]
    entries = dofs[..., None] * columns + np.arange(columns)
    np.add.at(target.reshape(-1), entries.ravel(), values.ravel())  # which is quick in one dimension only

"""A component's tables that the user names, such as its windings. To a study, each key in them is `name.key`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from emdesign.errors import InputError
from emdesign.study.parameters import Parameter, Values


class NamedTables:
    """Spreads such tables into single values, so that each may be a variable, and gathers them again.

    A pair such as `r = [inner, outer]` becomes two values, under the names that its table's `entries` gives.

    Attributes:
        names: Of the tables in each group, such as "windings".
        parameters: The component's, with each value of a named table in place of that table.
        given: The same of the values that the study gives.
    """

    def __init__(self, parameters: Mapping[str, Parameter], given: Values) -> None:
        self._groups = {key: each for key, each in parameters.items() if each.kind is dict}
        self.names = {group: tuple(given.get(group, ())) for group in self._groups}
        self.parameters = {key: each for key, each in parameters.items() if key not in self._groups}
        self.given = {key: value for key, value in given.items() if key not in self._groups}
        # By a table's group and name, and then by its key: the names of the single values.
        self._keys: dict[tuple[str, str], dict[str, list[str]]] = {}
        for group, names in self.names.items():
            for name in names:
                self._spread(group, name, given[group][name])

    def _spread(self, group: str, name: str, written: Any) -> None:
        keys = self._keys[group, name] = {}
        for member, singles in _singles(self._groups[group].members[0], name):
            keys[member.name] = [single.name for single in singles]
            value = getattr(written, member.name)
            self.parameters |= {single.name: single for single in singles}
            if value != member.default:
                values = value if len(singles) > 1 else [value]
                self.given |= {single.name: each for single, each in zip(singles, values, strict=True)}

    def gathered(self, values: Values) -> Values:
        """The values, and each group of tables made from them."""
        groups: dict[str, dict[str, Any]] = {group: {} for group in self._groups}
        for (group, name), keys in self._keys.items():
            groups[group][name] = _table(self._groups[group].members[0].kind, name, keys, values)
        return {**values, **groups} if groups else values


def _singles(table: Any, name: str) -> Iterator[tuple[Parameter, list[Parameter]]]:
    """Each key of a table, and the one or two values that it holds."""
    for member in table.members:
        if entries := table.kind.entries.get(member.name):
            pairs = zip(entries, member.members, strict=True)
            yield member, [replace(each, name=f"{name}.{entry}", default=None) for entry, each in pairs]
        else:
            yield member, [replace(member, name=f"{name}.{member.name}")]


def _table(kind: type, name: str, keys: dict[str, list[str]], values: Values) -> Any:
    own = {}
    for key, singles in keys.items():
        found = [values[single] for single in singles if single in values]
        if len(found) == len(singles):
            own[key] = tuple(found) if len(found) > 1 else found[0]
        elif found:
            first, second = singles
            raise InputError(f"{first} and {second} go together. Give both, or give {name} its {key}.")
    return kind(**own)

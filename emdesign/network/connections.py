"""Which nodes a netlist's parts join, whatever their values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from emdesign.errors import InputError
from emdesign.network.circuit import MOST_NODES, MOST_PORTS
from emdesign.network.parts import EARTH


def check_connections(parts: Mapping[str, Sequence[str]], ports: Sequence[str]) -> None:
    """Raise `InputError`, naming the node or the part, for what can only be a slip. `parts` holds their nodes."""
    users = defaultdict(list)
    for name, nodes in parts.items():
        if len(set(nodes)) == 1:
            raise InputError(f"{name} has all its ends on the node {nodes[0]!r}, so it does nothing.")
        for node in nodes:
            users[node].append(name)
    if len(users) > MOST_NODES or len(ports) > MOST_PORTS:
        raise InputError(f"the circuit is beyond the limit of {MOST_NODES} nodes and {MOST_PORTS} ports.")
    for index, port in enumerate(ports):
        if port == EARTH or port in ports[:index]:
            raise InputError(f"port {index + 1} is on {port!r}. Each port needs a node of its own, other than earth.")
        if port not in users:
            raise InputError(f"the port {port!r} is connected to no part. The parts' nodes are {', '.join(users)}.")
    for node, names in users.items():
        if len(names) == 1 and node not in (EARTH, *ports):
            raise InputError(f"the node {node!r} floats: only {names[0]} is connected to it. Is it misspelt?")
    reached = list(ports)
    for node in reached:
        neighbours = {each for name in users[node] for each in parts[name]}
        reached += neighbours - {EARTH, *reached}
    if cut_off := [name for name, nodes in parts.items() if not set(nodes) & set(reached)]:
        raise InputError(f"{' and '.join(cut_off)} float: no path leads from there to a port.")


def shortest_route(links: Iterable[Iterable[str]], start: str, end: str, barred: set[str]) -> list[str]:
    """The fewest nodes that lead from `start` to `end` along `links`, without any of `barred`. Empty if none do."""
    pairs = [set(link) for link in links]
    routes, seen = [[start]], {start, *barred}
    for route in routes:
        if route[-1] == end:
            return route
        neighbours = {node for pair in pairs if route[-1] in pair for node in pair}
        onward = sorted(neighbours - seen)
        seen.update(onward)
        routes += [[*route, node] for node in onward]
    return []

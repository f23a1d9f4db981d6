"""The metal of a wire."""

from dataclasses import dataclass, field, replace

from emdesign.errors import InputError


@dataclass(frozen=True)
class Conductor:
    """The metal of a wire or a shield. Its resistivity goes as 1 + `temperature_coefficient`·(T − 20 °C).

    Attributes:
        conductivity: In S/m, at `temperature`.
        name: For reports.
        temperature_coefficient: In 1/K.
        temperature: In °C.
        density: In kg/m³, or 0 if it is not known. No solve depends on it.
    """

    conductivity: float
    name: str = ""
    temperature_coefficient: float = 0.0
    temperature: float = 20.0
    density: float = field(default=0.0, repr=False)

    def at(self, temperature: float) -> "Conductor":
        """The same metal at `temperature`, in °C."""
        if not self.temperature_coefficient:
            return self
        now, then = (1 + self.temperature_coefficient * (t - 20) for t in (self.temperature, temperature))
        if not then > 0.1:
            raise InputError(f"the resistivity of {self.name or 'the wire'} is not known at {temperature:g} °C.")
        return replace(self, conductivity=self.conductivity * now / then, temperature=temperature)


COPPER = Conductor(58e6, "copper", 0.00393, density=8890)  # annealed, 100 % IACS
ALUMINIUM = Conductor(35.38e6, "aluminium", 0.00403, density=2700)  # conductor grade, 61 % IACS
SILVER = Conductor(63e6, "silver", 0.0038, density=10490)

"""An insulator, such as a bobbin or a circuit board."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dielectric:
    """Air to the magnetic field. `permittivity` is relative."""

    permittivity: float

    def beyond_air(self, thickness: float) -> float:
        """By how much a flat layer is thicker than the air that drops the same voltage."""
        return thickness * (1 - 1 / self.permittivity)


# Epoxy and PBT, as OpenMagnetics collects their data sheets. Parylene has 3.1, and PA66 4.0.
COATING_OR_BOBBIN = Dielectric(3.6)

"""A wound part in operation: its currents, losses, heat and metrics.

operating_point, builder, duties   what a study says
waveform, capture, steady_state    a current's shape, and one from a file
samples, calibration, stray        measured parts, and the core and capacitance that fit them
currents, converter                what flows in the windings
field_model, small_signal          a model, and its linear solve at the currents' harmonics
saturation                         which of the next two stands for a core beyond its linear range
magnetic_circuit, biased_solves    inductance against current: from the linear field, or solved
losses, terminals, heating         what follows
operation, metrics, subject        all of it together
circuit_export, spice_export       a part or a filter as S-parameters, and as a subcircuit
"""

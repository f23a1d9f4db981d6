"""One period of the steady state, from a capture of any length."""

from collections.abc import Iterator

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.operation.denoising import denoised, noise_of
from emdesign.units import show

FREQUENCY_TOLERANCE = 0.02  # An oscillator runs this far from its nominal frequency. The file's own then counts.
_ROUNDING = 2e-4  # of the period: a file this near to the given frequency has it
_REPEATS = 0.25  # of the rms: periods that differ by less, beyond their noise, repeat
_SETTLED, _LEAST_SETTLED = 0.05, 0.1  # Mean and rms must keep within this share of the rms, for this share of the file.
_CLOSES = 0.05  # of the swing, by which a file of one period may end off its start
_PROBES, _LAGS, _ZOOMS = 4096, 33, 3  # of the search for the period: times compared, lags tried, and narrowings
_AVERAGED = (1, 4, 16, 64)  # periods over which the period is refined in turn, and the last of which are averaged
_LEAST_OVERLAP = 0.1  # of a period, for a repetition to be seen
_EVEN = 0.05  # of a step, by which an oscilloscope's steps differ when printed
_BANDWIDTH, _HARMONICS_KEPT = 20e6, 100  # the usual limit for measuring a converter, unless it would cut these
_BOXCAR = 0.443  # a moving mean's length times the frequency at which it halves the power
_MOST_TURNING = 0.75  # of the samples. White noise turns at two in three.
_FEWEST_SAMPLES = 64  # from which evenly spaced values count as samples with noise, rather than as corners
_PEAK_NOISE = 5  # times the rms: 3.5 standard deviations of the difference between two samples
_GOLDEN = 0.6180339887498949  # Its multiples spread the probes so that they beat with no ripple.
_AS_GOOD = 1.02  # A lag whose mismatch is within this factor of the best one's is no worse.
_SEARCHED = (0.5, 1.0, 0.05)  # shares of a record that are searched for a period: without its start-up, all, its end
_MOST_SEARCHED = 2**20  # samples
_DRIFT_GROUPS = 8  # into which periods are averaged: slow drift counts, and the scatter between periods does not
_TINY = 1e-300


def steady_period(times: Array, currents: Array, frequency: float) -> tuple[Array, Array]:
    """The corners of the last whole period, without noise. Raises `BuildError` with the end of a sentence."""
    times, sampled = _evened(times - times[0], currents)
    noise = noise_of(currents) if sampled else (0.0, 0.0)
    record = Record(times, currents, noise[0])
    nominal = 1 / frequency if frequency else np.inf
    if (period := record.as_one_period(nominal)) is not None:
        if period > times[-1]:
            times, currents = np.append(times, period), np.append(currents, currents[0])
    elif (period := record.period_near(nominal)) is not None:
        record.check_settled(period)
        times, currents, left = record.last_period(period)
        noise = left * noise[0], left * noise[1]
    else:
        raise BuildError(_refusal(record, frequency))
    if noise[0] and len(times) >= _FEWEST_SAMPLES // 4:
        times, currents = denoised(times, _without_pick_up(times, currents), max(noise))
    # What keeps the ends apart is drift. Spread over the whole period, it leaves no step.
    span = times[-1] - times[0]
    drift = currents[-1] - currents[0]
    currents = currents - drift * ((times - times[0]) / span - 0.5)
    if np.ptp(currents[:-1]) <= noise[0]:
        raise BuildError("holds noise and no alternating current. Check the column.")
    if abs(period / nominal - 1) < _ROUNDING:
        times = times * (nominal / span)
    return times, currents


def _without_pick_up(times: Array, currents: Array) -> Array:
    """One period, as an oscilloscope's bandwidth limit would show it.

    What a probe reads far above the switching frequency is the ringing of stray capacitance, and the switching edge's
    own field. Neither passes through the turns.
    """
    from scipy.ndimage import uniform_filter1d

    limit = max(_BANDWIDTH, _HARMONICS_KEPT / (times[-1] - times[0]))
    samples = int(_BOXCAR / limit / (times[-1] - times[-2]))
    return np.asarray(uniform_filter1d(currents, samples | 1, mode="wrap")) if samples > 2 else currents


def _evened(times: Array, currents: Array) -> tuple[Array, bool]:
    """The times, evenly spaced if they are so but for rounding, and whether they are."""
    if len(times) < _FEWEST_SAMPLES:
        return times, False
    steps, even = np.diff(times), np.linspace(0, times[-1], len(times))
    if np.ptp(steps) <= _EVEN * even[1]:
        return even, True
    # Too few digits leave steps of two sizes, one of which may be zero. So may a list of corners, but that zigzags.
    sizes = np.unique(np.round(steps[-_FEWEST_SAMPLES:] / steps.max(), 3))
    rounded = abs(times - even).max() <= steps.max() and len(sizes) <= 2
    changes = np.diff(currents)
    zigzags = changes.var() > currents.var() / 2 or np.mean(changes[1:] * changes[:-1] < 0) > _MOST_TURNING
    return (even, True) if rounded and not zigzags else (times, False)


class Record:
    """A current against the time from its first sample, with white noise of this rms on it."""

    def __init__(self, times: Array, currents: Array, noise: float) -> None:
        self.times, self.currents, self.noise = times, currents, noise
        self.span = float(times[-1])

    def at(self, times: Array) -> Array:
        first, last = self.times.searchsorted([times.min(), times.max()])
        part = slice(max(first - 1, 0), last + 1)
        return np.interp(times, self.times[part], self.currents[part])

    def as_one_period(self, nominal: float) -> float | None:
        """The period, if the whole record is one: closed by its last sample, or by one more step."""
        step = self.span - self.times[-2]
        period = min(self.span, self.span + step, key=lambda each: abs(each - nominal))
        if abs(period / nominal - 1) > FREQUENCY_TOLERANCE:
            return None
        allowed = _CLOSES * np.ptp(self.currents) + _PEAK_NOISE * self.noise
        if period > self.span:
            allowed += abs(np.diff(self.currents)).max()
        return period if abs(self.currents[-1] - self.currents[0]) <= allowed else None

    def mismatch(self, lags: Array, window: float) -> Array:
        """The rms by which the record's last `window` differs from itself each lag earlier, over its own rms."""
        fractions = np.sort(np.arange(_PROBES) * _GOLDEN % 1)
        probes = self.span - window * fractions
        last = self.at(probes)
        squares = np.square(self.at(probes - lags[:, None]) - last).mean(axis=1)
        of_period = self._last(min(lags.min(), self.span)).var()
        # A short window may show little of the swing. Its rms counts twice, but for at least a quarter of the whole.
        variance = min(of_period, 4 * last.var() + of_period / 16)
        return np.sqrt(squares / max(variance, _TINY))

    def _last(self, duration: float) -> Array:
        """Evenly spaced samples of the record's end."""
        return self.at(self.span - duration * np.linspace(0, 1, _PROBES))

    def best_lag(self, lag: float, width: float, window: float) -> tuple[float, float]:
        """The lag within ± `width` at which the record repeats best, and the mismatch there."""
        for _ in range(_ZOOMS):
            lags = np.minimum(lag + width * np.linspace(-1, 1, _LAGS), self.span - window)
            misses = self.mismatch(lags, window)
            lag = float(lags[misses.argmin()])
            width = width * 4 / _LAGS  # two steps to either side
        return lag, float(misses.min())

    def period_near(self, nominal: float) -> float | None:
        """The period within the tolerance of a nominal one, if the record repeats there."""
        reach = 1.5 * FREQUENCY_TOLERANCE * nominal
        window = min(self.span - nominal - reach, nominal)
        if not window > 0:
            window = (self.span - nominal) / 2
        if not window > 0:
            return None
        period, miss = self.best_lag(nominal, reach, window)
        # A switching ripple under a line current offers many lags, of which the nominal one is as good as any.
        exact = self.mismatch(np.array([nominal]), window).item()
        if exact <= _AS_GOOD * miss:
            period, miss = nominal, exact
        rms = self._last(period).std()
        repeats = rms > 0 and miss**2 - 2 * (self.noise / rms) ** 2 < _REPEATS**2
        return period if repeats and abs(period / nominal - 1) <= FREQUENCY_TOLERANCE else None

    def own_period(self) -> float | None:
        """The shortest period at which the record's end repeats, or None."""
        for share in _SEARCHED:
            count = int(np.clip(4 * share * len(self.times), _PROBES, _MOST_SEARCHED))
            step = share * self.span / count
            samples = self.at(self.span - step * np.arange(count))
            for lag in _repetitions(samples - samples.mean()) * step:
                if (period := self.period_near(lag)) and self._settled(period):
                    return period
        return None

    def _settled(self, period: float) -> bool:
        """Whether the mean and the rms of the last periods agree, for enough of the record."""
        count = int(self.span / period + _ROUNDING)
        if count * _LEAST_SETTLED < 2:
            return True
        ends = self.span - period * np.arange(int(count * _LEAST_SETTLED) + 1)
        part = slice(max(self.times.searchsorted(ends[-1]) - 1, 0), None)
        times = self.times[part]
        currents = self.currents[part] - self.currents[-1]
        start, end = currents[:-1], currents[1:]

        def in_each_period(in_each_step: Array) -> Array:
            """Means, from those between one sample and the next."""
            integral = np.append(0, np.cumsum(np.diff(times) * in_each_step))
            return -np.diff(np.interp(ends, times, integral)) / period

        mean = in_each_period((start + end) / 2)
        square = in_each_period((start * start + start * end + end * end) / 3)
        rms = np.sqrt(np.maximum(square - mean**2, 0))
        allowed = 2 * (_SETTLED * rms.mean() + self.noise)
        return bool(max(_drift(mean), _drift(rms)) <= allowed)

    def check_settled(self, period: float) -> None:
        if not self._settled(period):
            raise BuildError(
                f"is still changing at its end, from one period of {show(1 / period, 'Hz')} to the next. Save more of "
                "the steady state or, if it follows a line cycle, give that cycle's frequency."
            )

    def last_period(self, period: float) -> tuple[Array, Array, float]:
        """Its corners, in the mean with earlier periods that differ by noise alone; and the share of noise left."""
        start = self.span - period
        first = self.times.searchsorted(start + 1e-9 * period, "right")  # not a sample that is the start itself
        times = np.append(start, self.times[first:])
        currents = np.append(self.at(times[:1]), self.currents[first:])
        total, variances = currents.copy(), []
        for other in self._earlier(times, period) if self.noise else ():
            # Jitter or a change of load would blur the edges.
            difference = other - currents
            if difference.std() > 2 * self.noise or abs(difference.mean()) > self.noise:
                break
            total += other
            variances.append(difference.var() / (2 * self.noise**2))
        count = 1 + len(variances)
        # Quantisation that repeats with the current does not average out.
        random = min(float(np.mean(variances)), 1.0) if variances else 0.0
        return times, total / count, (1 - random + random / count) ** 0.5

    def _earlier(self, times: Array, period: float) -> Iterator[Array]:
        """The current at these times in each period before, the latest first."""
        done, whole = 0, int(self.span / period + _ROUNDING)
        for periods in sorted({min(each, whole - 1) for each in _AVERAGED} - {0}):
            period = self.best_lag(periods * period, FREQUENCY_TOLERANCE * period, period)[0] / periods
            for back in range(done + 1, periods + 1):
                yield self.at(times - back * period)
            done = periods


def _drift(of_periods: Array) -> float:
    groups = np.array_split(of_periods, min(len(of_periods), _DRIFT_GROUPS))
    return float(np.ptp([group.mean() for group in groups]))


def _repetitions(samples: Array) -> Array:
    """The first few lags, in samples, at which they come back to themselves after having departed.

    This is the cumulative mean normalised difference of de Cheveigné and Kawahara's YIN (2002).
    """
    count = len(samples)
    lags = np.arange(1, int(count * (1 - _LEAST_OVERLAP)))
    products = np.fft.irfft(abs(np.fft.rfft(samples, 2 * count)) ** 2)[lags]
    energy = np.append(0, np.square(samples).cumsum())
    differences = (energy[count - lags] + energy[-1] - energy[lags] - 2 * products) / (count - lags)
    normalised = differences * lags / np.maximum(differences.cumsum(), _TINY)
    edges = np.flatnonzero(np.diff(np.concatenate([[0], normalised < _REPEATS, [0]])))
    dips = [start + normalised[start:end].argmin() for start, end in edges.reshape(-1, 2)]
    # The deepest stands for a line cycle, whose ripple repeats only roughly.
    return lags[[*dips[:3], int(normalised.argmin())]].astype(float)


def _refusal(record: Record, frequency: float) -> str:
    given = f"does not repeat at frequency = {show(frequency, 'Hz')}"
    period = record.own_period()
    if period is None:
        step = record.span - record.times[-2]
        period = record.as_one_period(record.span + (step if record.currents[-1] != record.currents[0] else 0))
        if period is None:
            return f"{given}, nor at any other: it lasts {show(record.span, 's')}. Save at least one whole period."
        return f"{given}. Taken whole as one period, it has {show(1 / period, 'Hz')}: give that as frequency."
    return f"{given}, but at {show(1 / period, 'Hz')}: give that as frequency."

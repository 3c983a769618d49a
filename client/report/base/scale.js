// Scales, which map values to pixels.

/**
 * `at` gives a value's pixel. `from` and `to` are the pixels of the low end and the high end.
 * @typedef {{at: function(number): number, ticks: !Array<number>, from: number, to: number}} Scale
 */

/** Gives the least and the greatest of the values. */
const extent = (values) =>
    values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

/** Gives about `most` evenly spaced round numbers from `low` to `high`, or fewer. */
function roundTicks(low, high, most) {
  const least = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
  const first = Math.ceil(low / step);
  return Array.from(
      {length: Math.floor(high / step) - first + 1}, (_, k) => (first + k) * step + 0);
}

/** Does the same for a logarithmic axis. */
function logTicks(low, high, most) {
  if (high / low < 4) return roundTicks(low, high, most);
  const powers = [];
  for (let k = Math.floor(Math.log10(low)); k <= Math.log10(high); ++k) powers.push(10 ** k);
  const times = (factors) => powers.flatMap((power) => factors.map((factor) => factor * power))
                                 .filter((tick) => tick >= low && tick <= high);
  const decades = times([1]);
  return [times([1, 2, 5]), times([1, 3])].find((ticks) => ticks.length <= most) ??
      decades.filter((_, k) => k % Math.ceil(decades.length / most) === 0);
}

/**
 * Maps the values from `low` to `high` onto the pixels from `from` to `to`.
 * `gap` is the number of pixels that a tick's label needs.
 * @return {Scale}
 */
function linearScale([low, high], [from, to], gap) {
  const at = (value) => from + (to - from) * (value - low) / (high - low);
  return {at, from, to, ticks: roundTicks(low, high, Math.max(2.5, Math.abs(to - from) / gap))};
}

/**
 * Does the same logarithmically. `low` must be positive.
 * @return {Scale}
 */
function logScale([low, high], [from, to], gap) {
  const at = (value) => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  return {at, from, to, ticks: logTicks(low, high, Math.max(2.5, Math.abs(to - from) / gap))};
}

/** Gives the [low, high] of a logarithmic axis that holds the positive values, with a margin. */
function logDomain(values) {
  const [low, high] = extent(values);
  const margin = Math.max(1.15, (high / low) ** 0.07);
  return [low / margin, high * margin];
}

// From values to pixels.

/**
 * @typedef {{at: function(number): number, ticks: !Array<number>, from: number, to: number}} Scale
 */

/**
 * @param {!Array<number>} values
 * @return {!Array<number>} The least and the greatest.
 */
const extent = (values) =>
    values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @return {!Array<number>}
 */
function roundTicks(low, high, most) {
  const least = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least * 0.999);
  const first = Math.ceil(low / step);
  return Array.from(
      {length: Math.floor(high / step) - first + 1}, (_, k) => (first + k) * step + 0);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @return {!Array<number>}
 */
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
 * @param {!Array<number>} domain Its low end, and a higher one.
 * @param {!Array<number>} range Their pixels.
 * @param {number} gap The pixels that a tick's label needs.
 * @return {Scale}
 */
function linearScale([low, high], [from, to], gap) {
  const at = (value) => from + (to - from) * (value - low) / (high - low);
  return {at, from, to, ticks: roundTicks(low, high, Math.max(2.5, Math.abs(to - from) / gap))};
}

/**
 * @param {!Array<number>} domain Its low end, which is positive, and a higher one.
 * @param {!Array<number>} range Their pixels.
 * @param {number} gap The pixels that a tick's label needs.
 * @return {Scale}
 */
function logScale([low, high], [from, to], gap) {
  const at = (value) => from + (to - from) * Math.log(value / low) / Math.log(high / low);
  return {at, from, to, ticks: logTicks(low, high, Math.max(2.5, Math.abs(to - from) / gap))};
}

/**
 * @param {!Array<number>} values Positive.
 * @return {!Array<number>} A domain with some room.
 */
function logDomain(values) {
  const [low, high] = extent(values);
  const room = Math.max(1.15, (high / low) ** 0.07);
  return [low / room, high * room];
}

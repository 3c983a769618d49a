// What ranks a study's candidates. A score is in seconds, or for the energy objective in joules.

/**
 * @typedef {{
 *   name: string,
 *   text: function(number, function(number): string=): string,
 *   median: function(!Object): number,
 *   interval: function(!Object): (!Array<number>|undefined),
 *   ofSample: function(!Object): number,
 *   ofPromotion: function(!Object): number,
 * }} Measure `median` and `interval` take a PerformanceProfile.
 */

/** @type {Measure} */
const DEVICE_TIME = {
  name: 'device time',
  text: timeText,
  median: (profile) => seconds(profile.median_time),
  interval: ({median_lower_time: lower, median_upper_time: upper}) =>
      lower && [lower, upper].map(seconds),
  ofSample: (sample) => seconds(sample.time),
  ofPromotion: (promotion) => seconds(promotion.median_time),
};

/** @type {Measure} */
const HOST_TO_HOST = {
  ...DEVICE_TIME,
  name: 'host-to-host time'
};

/** @type {Measure} */
const ENERGY = {
  name: 'energy per run',
  text: (joules, digits = figure) => scaledText(joules * 1e9, ['nJ', 'µJ', 'mJ', 'J'], digits),
  median: ({energy}) => energy.median_joules,
  interval: ({energy}) =>
      energy.median_lower_joules && [energy.median_lower_joules, energy.median_upper_joules],
  ofSample: (sample) => sample.joules,
  ofPromotion: (promotion) => promotion.median_joules,
};

/** Gives the Measure of a hone.v1.Objective, which may be undefined. */
function measureOf(objective) {
  if (objective === 'OBJECTIVE_ENERGY') return ENERGY;
  return objective === 'OBJECTIVE_END_TO_END' ? HOST_TO_HOST : DEVICE_TIME;
}

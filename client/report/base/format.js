// Numbers and names as text, in the command line's manner.

/**
 * @param {string} duration In Protobuf JSON: "0.25s".
 * @return {number}
 */
const seconds = (duration) => parseFloat(duration);

/**
 * @param {number|string} count
 * @return {string} With its thousands set off.
 */
const countText = (count) => BigInt(count).toLocaleString('en-US');

/**
 * @param {number|string} count
 * @param {string} noun
 * @return {string}
 */
const counted = (count, noun) => `${countText(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;

/**
 * @param {number} value
 * @return {string} To three figures, or whole if it has more.
 */
function figure(value) {
  if (!Number.isFinite(value)) return String(value);
  return value >= 99.95 ? countText(Math.round(value)) : value.toPrecision(3);
}

/**
 * @param {number} value
 * @return {string} Without trailing zeros, as an axis wants it.
 */
const tickText = (value) => value.toLocaleString('en-US', {maximumSignificantDigits: 6});

/**
 * @param {number} value
 * @param {!Array<string>} units Each 1,000 times the one before; the first is the value's.
 * @param {function(number): string} digits
 * @return {string}
 */
function scaled(value, units, digits) {
  if (value < 999.5 || units.length === 1) return `${digits(value)} ${units[0]}`;
  return scaled(value / 1000, units.slice(1), digits);
}

/**
 * @param {number} time In seconds.
 * @param {function(number): string=} digits
 * @return {string}
 */
const timeText = (time, digits = figure) => scaled(time * 1e9, ['ns', 'µs', 'ms', 's'], digits);

/**
 * @param {number} value
 * @param {string} unit
 * @return {string} With an SI prefix.
 */
const siText = (value, unit) =>
    scaled(value, ['', 'k', 'M', 'G', 'T', 'P'].map((prefix) => prefix + unit), figure);

/**
 * @param {number|string} bytes
 * @return {string}
 */
const bytesText = (bytes) => Number(bytes) < 1000 ? `${bytes} B` : siText(Number(bytes), 'B');

/**
 * @param {number} percent
 * @return {string}
 */
const percentText = (percent) =>
    percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;

/**
 * @param {string} timestamp In RFC 3339, in UTC.
 * @return {string}
 */
const dateText = (timestamp) => `${timestamp.slice(0, 10)} ${timestamp.slice(11, 16)} UTC`;

/**
 * @param {string} a
 * @param {string} b
 * @return {number} Numbers by value, else alphabetical.
 */
const naturalOrder = (a, b) => (a - b) || a.localeCompare(b, 'en', {numeric: true});

/**
 * @param {!Object<string, string>} map
 * @return {!Array<!Array<string>>} By name.
 */
const sortedEntries = (map) => Object.entries(map).sort(([a], [b]) => naturalOrder(a, b));

/**
 * @param {!Object<string, string>} map
 * @return {string} "a=1 b=2".
 */
const assignments = (map) => sortedEntries(map).map((entry) => entry.join('=')).join(' ');

/**
 * @param {string} text
 * @param {number} length
 * @return {string} Cut to at most that length.
 */
const clipped = (text, length) =>
    text.length <= length ? text : `${text.slice(0, Math.max(1, length - 1))}…`;

/**
 * @param {string} value Of an enum.
 * @param {string} prefix
 * @return {string} In plain words.
 */
const enumText = (value, prefix) => value.slice(prefix.length).toLowerCase().replaceAll('_', ' ');

/**
 * @param {!Object} profile A PerformanceProfile.
 * @return {!Array<string>} Those that it has.
 */
const rateTexts = (profile) => [profile.gflops > 0 && siText(profile.gflops * 1e9, 'FLOP/s'),
                                profile.memory_bandwidth_gbps > 0 &&
                                    siText(profile.memory_bandwidth_gbps * 1e9, 'B/s'),
].filter(Boolean);

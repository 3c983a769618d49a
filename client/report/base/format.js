// Formats numbers and names as the command line does.

/** Reads a duration in Protobuf's JSON form, such as "0.25s". */
const seconds = (duration) => parseFloat(duration);

/** Gives "12,480". The count may be a string, as 64-bit integers are in Protobuf's JSON. */
const countText = (count) => BigInt(count).toLocaleString('en-US');

/** Gives "1 trial" or "2 trials". */
const counted = (count, noun) => `${countText(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;

/** Gives three significant digits, or a whole number if that has more. */
function figure(value) {
  if (!Number.isFinite(value)) return String(value);
  return value >= 99.95 ? countText(Math.round(value)) : value.toPrecision(3);
}

/** Formats a number for an axis, without trailing zeros. */
const tickText = (value) => value.toLocaleString('en-US', {maximumSignificantDigits: 6});

/**
 * Gives the value in the unit that suits it.
 * @param {number} value In the first of the units.
 * @param {!Array<string>} units Each is 1,000 times the one before.
 * @param {function(number): string} digits Formats the scaled value.
 */
function scaledText(value, units, digits) {
  if (value < 999.5 || units.length === 1) return `${digits(value)} ${units[0]}`;
  return scaledText(value / 1000, units.slice(1), digits);
}

/** Gives "2.91 ms" for a time in seconds. */
const timeText = (time, digits = figure) => scaledText(time * 1e9, ['ns', 'µs', 'ms', 's'], digits);

/** Gives the value with an SI prefix before its unit. */
const siText = (value, unit) =>
    scaledText(value, ['', 'k', 'M', 'G', 'T', 'P'].map((prefix) => prefix + unit), figure);

/** Gives "512 B" or "1.05 MB". */
const bytesText = (bytes) => Number(bytes) < 1000 ? `${bytes} B` : siText(Number(bytes), 'B');

/** Gives "<0.1%", "4.5%" or "45%". */
const percentText = (percent) =>
    percent > 0 && percent < 0.1 ? '<0.1%' : `${percent.toFixed(percent < 10 ? 1 : 0)}%`;

/** Gives the date and the minute of an RFC 3339 timestamp in UTC. */
const dateText = (timestamp) => `${timestamp.slice(0, 10)} ${timestamp.slice(11, 16)} UTC`;

/** Compares two strings for sort(): numbers by their value, and other text alphabetically. */
const naturalOrder = (a, b) => (a - b) || a.localeCompare(b, 'en', {numeric: true});

/** Gives an object's [name, value] pairs, sorted by name. */
const sortedEntries = (map) => Object.entries(map).sort(([a], [b]) => naturalOrder(a, b));

/** Gives "a=1 b=2". */
const assignments = (map) => sortedEntries(map).map((entry) => entry.join('=')).join(' ');

/** Shortens `text` to at most `length` characters, ending in an ellipsis. */
const clipped = (text, length) =>
    text.length <= length ? text : `${text.slice(0, Math.max(1, length - 1))}…`;

/** Gives an enum's value as lower-case words, without its prefix. */
const enumText = (value, prefix) => value.slice(prefix.length).toLowerCase().replaceAll('_', ' ');

/** Gives the FLOP/s and the bandwidth of a PerformanceProfile, leaving out any that it lacks. */
const rateTexts = (profile) => [profile.gflops > 0 && siText(profile.gflops * 1e9, 'FLOP/s'),
                                profile.memory_bandwidth_gbps > 0 &&
                                    siText(profile.memory_bandwidth_gbps * 1e9, 'B/s'),
].filter(Boolean);

// The portfolio for all sizes: which member wins where, and how far from the best each size is.

const RANGE_MAP_HEIGHT = 340;
const RANGE_GAP_HEIGHT = 200;

/** Gives a size's tick as short text. */
const sizeTick = (tick) =>
    tick.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 4})
        .replace('B', 'G');

/** The class that colours the member at this position. The theme has eight hues. */
const memberHue = (position) => `hue${position % 8}`;

/**
 * Draws a timed size as its fastest member's number and colour.
 * @param {!Study} study
 * @param {!Object} size A SizeSummary.
 */
function memberMark(study, size, x, y) {
  const member = study.report.range.members[size.member];
  const tip = [
    assignments(size.sizes), `${size.member + 1}: ${member.strategy} ${assignments(member.params)}`,
    `${(100 * size.fraction_of_best).toFixed(1)}% of the best timed here`
  ];
  return [
    withTip(circle(`dot.${memberHue(size.member)}`, x, y, 7), () => tip.join('\n')),
    label(String(size.member + 1), x, y + 3, 'middle', 'member')
  ];
}

/**
 * Plots the timed sizes on two logarithmic axes.
 * @param {!Study} study
 * @param {!Array<string>} across The names of the sizes whose product is on the x axis.
 * @param {!Array<string>} up The same for the y axis. If there are none, it shows the members.
 */
function memberMap(study, across, up) {
  const {sizes, members} = study.report.range;
  const product = (size, names) =>
      names.reduce((all, name) => all * Math.max(1, size.sizes[name]), 1);
  return chart('The fastest member at each size', RANGE_MAP_HEIGHT, (width) => {
    const pixels = [RANGE_MAP_HEIGHT - 38, 24];
    const x = logScale(logDomain(sizes.map((size) => product(size, across))), [56, width - 8], 64);
    const height = (size) => up.length > 0 ? product(size, up) : size.member + 1;
    const y = up.length > 0 ? logScale(logDomain(sizes.map(height)), pixels, 30) :
                              linearScale([0.5, members.length + 0.5], pixels, 30);
    if (up.length === 0) y.ticks = y.ticks.filter(Number.isInteger);
    return [
      yAxis(y, [x.from, x.to], sizeTick, up.join(' × ') || 'member'),
      xAxis(x, y.from, sizeTick, across.join(' × ')),
      sizes.map((size) => memberMark(study, size, x.at(product(size, across)), y.at(height(size))))
    ];
  });
}

/** Plots each timed size's fraction of the best against the product of the `varying` sizes. */
function gapChart(study, varying) {
  const sizes = study.report.range.sizes.filter((size) => size.is_compared);
  if (sizes.length === 0) return undefined;
  const volume = (size) => varying.reduce((all, name) => all * Math.max(1, size.sizes[name]), 1);
  const lowest = Math.min(0.9, ...sizes.map((size) => size.fraction_of_best));
  return chart('How close each size is to the best', RANGE_GAP_HEIGHT, (width) => {
    const x = logScale(logDomain(sizes.map(volume)), [56, width - 8], 64);
    const y = linearScale([100 * lowest - 2, 102], [RANGE_GAP_HEIGHT - 38, 24], 30);
    return [
      yAxis(y, [x.from, x.to], (tick) => `${tick}%`, 'of the best timed there'),
      xAxis(x, y.from, sizeTick, varying.join(' × ')),
      sizes.map(
          (size) => memberMark(study, size, x.at(volume(size)), y.at(100 * size.fraction_of_best)))
    ];
  });
}

function rangeSection(study) {
  const {range} = study.report;
  if (!range || range.sizes.length === 0) return undefined;
  const width = (name) =>
      (Number(range.spans[name].high) + 1) / (Number(range.spans[name].low) + 1);
  const varying = Object.keys(range.spans).filter((name) => width(name) > 1);
  varying.sort((a, b) => width(b) - width(a) || naturalOrder(a, b));
  const trustText = ({failure, trust}) =>
      failure || (trust ? `at ${counted(trust.size_count, 'size')}` : 'no');
  const winCount = (k) => range.sizes.filter((size) => size.member === k).length;
  const rows = range.members.map(
      (member, k) =>
          [html(`span.key.${memberHue(k)}`, String(k + 1)),
           `${member.strategy} ${assignments(member.params)}`, trustText(member),
           countText(winCount(k))]);
  const comparedCount = range.sizes.filter((size) => size.is_compared).length;
  const note = comparedCount === 0 ?
      'No candidate outside the portfolio was timed.' :
      `At the ${
          counted(comparedCount, 'size')} where other candidates were timed too, the fastest ` +
          `member has ${
              (100 * range.mean_fraction_of_best)
                  .toFixed(1)}% of the best one's speed, in the mean.`;
  return section(
      'range', 'Portfolio', note,
      varying.length > 0 &&
          [memberMap(study, varying.slice(0, 1), varying.slice(1)), gapChart(study, varying)],
      table(['', 'Member', 'Checked in range', 'Fastest at'], 3, rows));
}

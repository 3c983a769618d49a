// The roofline. A study's candidates do the same useful work, so they share one intensity; a panel
// on the same vertical axis sets them apart by strategy. Without FLOPs, that panel is all there is.

const ROOFLINE_HEIGHT = 360;
const MOST_STRATEGY_COLUMNS = 8;

/**
 * Gives the trials to plot. Host-to-host times include transfers, so only the answer is plotted.
 */
const rooflineTrials = (study) =>
    study.measure === HOST_TO_HOST ? [study.best] : study.drawingOrder;

/** Gives the strategies of rooflineTrials(), the best first. */
const rooflineStrategies = (study) =>
    study.measure === HOST_TO_HOST ? [study.best.strategy] : study.strategies.map(([name]) => name);

/**
 * Draws the trials in a column for each strategy, between the pixels `left` and `right`.
 * `rateOf` gives a TimedTrial's value on the Scale `y`.
 */
function strategyColumns(study, [left, right], y, rateOf) {
  const names = rooflineStrategies(study).slice(0, MOST_STRATEGY_COLUMNS);
  const columnWidth = (right - left) / names.length;
  const middle = (name) => left + columnWidth * (names.indexOf(name) + 0.5);
  const dots =
      rooflineTrials(study).filter((trial) => names.includes(trial.strategy)).map((trial, k) => {
        const offset = trial === study.best ? 0 : jitter(k) * Math.min(columnWidth * 0.6, 90);
        return study.dot(trial, middle(trial.strategy) + offset, y.at(rateOf(trial)));
      });
  const labels = columnWidth >= 60 ?
      names.map(
          (name) => label(clipped(name, Math.floor(columnWidth / 6)), middle(name), y.from + 15)) :
      label('by strategy', (left + right) / 2, y.from + 15);
  return [polyline('axis', [[left, y.from], [right, y.from]]), labels, dots];
}

/** Draws the bandwidth's roof and the arithmetic roofs of a GetProfileResponse on two Scales. */
function roofs({roofline, peaks}, x, y) {
  const bandwidth = roofline.peak_bandwidth / 1e9;
  const peak = roofline.peak_flops / 1e9;
  const ridge = [x.at(peak / bandwidth), y.at(peak)];
  // On logarithmic axes, the bandwidth's roof is a line through the ridge.
  const slope = (y.at(10) - y.at(1)) / (x.at(10) - x.at(1));
  const footX = Math.max(x.from, ridge[0] + (y.from - ridge[1]) / slope);
  const foot = [footX, ridge[1] + slope * (footX - ridge[0])];
  const roof = [foot, ridge, [x.to, ridge[1]]];
  const peakText = (gflops, precision) =>
      `${enumText(precision, 'PRECISION_')} ${siText(gflops * 1e9, 'FLOP/s')}`;

  const taken = [ridge[1]];
  const lower = (peaks?.arithmetic ?? []).map(({precision, gflops}) => {
    const level = y.at(gflops);
    const crowded = taken.some((other) => Math.abs(other - level) < 16);
    if (gflops > peak || level > y.from - 34 || crowded) return [];
    taken.push(level);
    const start = Math.max(x.from, x.at(gflops / bandwidth));
    return [
      polyline('guide', [[start, level], [x.to, level]]),
      label(peakText(gflops, precision), Math.min(start + 12, x.to - 120), level + 13, 'start')
    ];
  });
  const middle = [(foot[0] + ridge[0]) / 2, (foot[1] + ridge[1]) / 2];
  const slanted =
      label(siText(roofline.peak_bandwidth, 'B/s'), middle[0], middle[1] - 8, 'middle', 'strong');
  slanted.setAttribute(
      'transform', `rotate(${Math.atan(slope) * 180 / Math.PI} ${middle.join(' ')})`);
  return [
    polyline('shade', [[footX, y.from], ...roof, [x.to, y.from]]),
    polyline('guide', [ridge, [ridge[0], y.from]]),
    label(`ridge ${figure(peak / bandwidth)}`, ridge[0] - 5, y.from - 6, 'end'),
    lower,
    polyline('line.plain', roof),
    slanted,
    label(peakText(peak, roofline.precision), x.to, ridge[1] - 10, 'end', 'strong'),
  ];
}

function drawRoofline(study, width) {
  const {roofline} = study.profile;
  const intensity = roofline.arithmetic_intensity;
  const hasFlops = intensity > 0;
  const achieved = (hasFlops ? roofline.achieved_throughput : roofline.achieved_bandwidth) / 1e9;
  const ceiling = (hasFlops ? roofline.peak_throughput : roofline.peak_bandwidth) / 1e9;
  const peak = hasFlops ? roofline.peak_flops / 1e9 : ceiling;
  const timeOf = (trial) => seconds(trial.profile.median_time);
  const rateOf = (trial) => achieved * timeOf(study.best) / timeOf(trial);
  const [low, high] =
      logDomain([...rooflineTrials(study).map(rateOf), peak, ceiling / (hasFlops ? 12 : 4)]);
  const y = logScale([low, high * 1.1], [ROOFLINE_HEIGHT - 38, 24], 36);
  const left = 52;
  const marks = [yAxis(y, [left, width], tickText, hasFlops ? 'GFLOP/s' : 'GB/s')];
  const ceilingLine = (style, from) =>
      polyline(style, [[from, y.at(ceiling)], [width, y.at(ceiling)]]);
  if (!hasFlops) {
    const text = `peak bandwidth ${siText(roofline.peak_bandwidth, 'B/s')}`;
    return [
      marks, ceilingLine('line.plain', left), label(text, width, y.at(peak) - 10, 'end', 'strong'),
      strategyColumns(study, [left, width], y, rateOf)
    ];
  }

  const panel = Math.min(width * (width < 500 ? 0.2 : 0.36), 80 * rooflineStrategies(study).length);
  const ridge = roofline.peak_flops / roofline.peak_bandwidth;
  const domain = [Math.min(intensity / 4, ridge / 30), Math.max(intensity * 12, ridge * 8)];
  const x = logScale(domain, [left, width - panel - 16], 52);
  const [bestX, bestY] = [x.at(intensity), y.at(achieved)];
  const share = percentText(roofline.efficiency);
  const onLeft = x.to - bestX < (width < 500 ? 36 : 88);
  return [
    marks,
    xGrid(x, y.to, y.from),
    xAxis(x, y.from, tickText, 'FLOPs per byte'),
    roofs(study.profile, x, y),
    ceilingLine('guide', bestX),
    rooflineTrials(study).map((trial) => study.dot(trial, bestX, y.at(rateOf(trial)))),
    label(
        width < 500 ? share : `${study.bestName}, ${share}`, bestX + (onLeft ? -11 : 11),
        bestY + 14, onLeft ? 'end' : 'start', 'strong.halo'),
    strategyColumns(study, [width - panel, width], y, rateOf),
  ];
}

function rooflineSection(study) {
  const {roofline} = study.profile;
  if (!roofline || !study.best)
    return emptySection('roofline', 'Roofline', study.omissionText('roofline'));
  const source = (from) =>
      from === 'COST_SOURCE_COUNTER' ? `the ${study.bestName}’s execution counts` : 'the manifest';
  const [flops, bytes] = [roofline.flops_source, roofline.bytes_source].map(source);
  let sources = flops === bytes ? `FLOPs and bytes are from ${bytes}.` :
                                  `FLOPs are from ${flops}, bytes from ${bytes}.`;
  if (!roofline.arithmetic_intensity)
    sources = `No FLOPs are stated or counted; bytes are from ${bytes}.`;
  const subject = study.measure === HOST_TO_HOST ? `The ${study.bestName}` : 'Each candidate';
  return section(
      'roofline', 'Roofline', `${subject} under the device’s measured peaks. ${sources}`,
      chart(
          'The candidates under the device’s peaks', ROOFLINE_HEIGHT,
          (width) => drawRoofline(study, width)),
      legend(rooflineStrategies(study).map((name) => [study.hue(name), name])));
}

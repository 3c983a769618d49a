// The finalists' timing distributions, on one axis.

const MOST_FINALISTS = 10;
const FINALIST_HEIGHT = 58;
// A finalist this many times worse than the best would flatten the others' shapes.
const OFF_SCALE = 2;

/** Gives the samples from which a TimedTrial's profile was computed. */
function profileSamples(study, trial) {
  const usable = trial.samples.filter((sample) => study.measure.ofSample(sample) > 0);
  const finals = usable.filter((sample) => sample.phase === 'PHASE_FINAL');
  return (finals.length > 0 ? finals : usable).slice(-trial.profile.sample_count);
}

/** Gives the trials of the last final, and the answer, the best first. */
function lastFinalists(study) {
  const finalJob = (trial) =>
      Number(trial.samples.findLast((sample) => sample.phase === 'PHASE_FINAL')?.job_id ?? -1);
  const [, last] = extent(study.timed.map(finalJob));
  return study.timed.filter((trial) => finalJob(trial) === last)
      .filter((trial) => trial !== study.best)
      .slice(0, MOST_FINALISTS - 1)
      .concat(study.best ?? [])
      .sort((a, b) => a.score - b.score);
}

/**
 * Gives the outline of a kernel density estimate, as [x, y] pairs.
 * @param {!Array<number>} xs The samples' positions in pixels, ascending.
 * @param {Scale} x
 * @param {number} base The y at which the density is zero.
 */
function densityOutline(xs, x, base) {
  const quartile = (k) => xs[Math.floor((xs.length - 1) * k / 4)];
  // The bandwidth follows Silverman's rule, in pixels.
  const bandwidth = Math.max(2, 0.67 * (quartile(3) - quartile(1)) * xs.length ** -0.2);
  const points = [];
  for (let at = x.from; at <= x.to; at += 2) {
    points.push([at, xs.reduce((sum, v) => sum + Math.exp(-(((v - at) / bandwidth) ** 2) / 2), 0)]);
  }
  const [, tallest] = extent(points.map(([, height]) => height));
  const outline = points.map(([at, height]) => [at, base - (base - 6) * height / tallest]);
  return [[x.from, base], ...outline, [x.to, base]];
}

/** Draws a TimedTrial's samples, their density, its median and its interval on the Scale `x`. */
function drawDistribution(study, trial, x) {
  const hue = study.hue(trial.strategy);
  const base = FINALIST_HEIGHT - 18;
  const grid = xGrid(x, 0, FINALIST_HEIGHT);
  const median = x.at(trial.score);
  if (median > x.to) return [grid, label('off the scale →', x.to, FINALIST_HEIGHT / 2 + 4, 'end')];
  const samples = profileSamples(study, trial);
  const xs = samples.map((sample) => x.at(study.measure.ofSample(sample)));
  const dots = samples.map((sample, k) => {
    const tip = [
      study.measure.text(study.measure.ofSample(sample)),
      sample.round > 0 && `round ${sample.round}`, sample.throttled && 'throttled',
      sample.shared && 'on a shared device'
    ];
    const style = sample.throttled || sample.shared ? 'failed' : hue;
    return xs[k] <= x.to &&
        withTip(
               circle(`dot.${style}`, xs[k], base + 9 + 8 * jitter(k), 1.8),
               () => tip.filter(Boolean).join('\n'));
  });
  const beyond = xs.filter((at) => at > x.to).length;
  const interval = study.measure.interval(trial.profile);
  return [
    grid,
    xs.length >= 5 && polyline(`area.${hue}`, densityOutline(xs.sort((a, b) => a - b), x, base)),
    interval &&
        polyline(`interval.${hue}`, interval.map((end) => [Math.min(x.to, x.at(end)), base])),
    polyline('line.plain', [[median, 12], [median, base + 2]]),
    dots,
    beyond > 0 && label(`${beyond} more →`, x.to, base - 8, 'end'),
  ];
}

/** Says how a TimedTrial compares with the answer. */
function verdictOf(study, trial) {
  if (trial === study.best) return html('p.good', study.bestName);
  if (!study.best) return html('p');
  if (study.profile.best.evidence?.ties.some((tie) => tie.trial_id === trial.id))
    return html('p.note', 'a tie');
  const ratio = trial.score / study.best.score;
  if (ratio >= 2) return html('p.note', `${figure(ratio)}× as much`);
  return html('p.note', `${ratio < 1 ? '−' : '+'}${percentText(100 * Math.abs(ratio - 1))}`);
}

function finalistsSection(study) {
  if (study.timed.length === 0)
    return emptySection('finalists', 'Finalists', 'No trial has passed.');
  const finalists = lastFinalists(study);
  const near = finalists.filter(
      (trial) => trial === study.best || trial.score < OFF_SCALE * finalists[0].score);
  const [low, high] = extent(near.flatMap((trial) => {
    const scores = profileSamples(study, trial).map(study.measure.ofSample).sort((a, b) => a - b);
    return [scores[0], Math.min(scores[Math.floor(0.95 * scores.length)], OFF_SCALE * trial.score)];
  }));
  const margin = Math.max(0.12 * (high - low), 0.004 * high);
  const scale = (width) =>
      linearScale([Math.max(0, low - margin), high + margin], [8, width - 8], 72);

  const rows = finalists.map((trial) => {
    const sameStrategy = finalists.filter((other) => other.strategy === trial.strategy);
    const differs = (name) => sameStrategy.length === 1 ||
        sameStrategy.some(({params}) => params[name] !== trial.params[name]);
    return html(
        'div.finalist', study.candidate(trial, differs),
        chart(
            `The samples of trial ${trial.id}`, FINALIST_HEIGHT,
            (width) => drawDistribution(study, trial, scale(width))),
        html('div', html('b', study.measure.text(trial.score)), verdictOf(study, trial)));
  });
  const axis = chart(
      'The finalists’ axis', 38,
      (width) =>
          xAxis(scale(width), 0, (tick) => study.measure.text(tick, tickText), study.measure.name));
  const samples = finalists.flatMap((trial) => profileSamples(study, trial));
  const note = [
    samples.some((sample) => sample.phase === 'PHASE_FINAL') ?
        'Every sample of the last interleaved rounds. ' :
        'No final has run yet, so these are the best trials. ',
    'The upright line is the median, and the bar its 95% interval. ',
    'Parameters that a strategy’s finalists share are left out.',
    samples.some((sample) => sample.throttled || sample.shared) &&
        ' Red samples were throttled or shared the device.',
  ];
  return section(
      'finalists', 'Finalists', note,
      html('div', rows, html('div.finalist', html('span'), axis, html('span'))));
}

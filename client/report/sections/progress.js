// The best score so far as tuning went on, and each promotion.

const PROGRESS_HEIGHT = 290;
// A longer wait between two trials is a pause between jobs, and does not count as tuning.
const LONGEST_GAP_SECONDS = 60;

/** Maps each trial's id to the seconds of tuning that had passed when it ended. */
function tuningTimes(trials) {
  const ends = trials.map((trial) => [Date.parse(trial.end_time) / 1000, trial]);
  const times = new Map();
  let elapsed = 0;
  let previous = -Infinity;
  for (const [end, trial] of ends.sort(([a], [b]) => a - b)) {
    elapsed +=
        end - previous > LONGEST_GAP_SECONDS ? seconds(trial.build_time ?? '0s') : end - previous;
    previous = end;
    times.set(trial.id, elapsed);
  }
  return times;
}

function drawProgress(study, width) {
  const times = tuningTimes(study.report.trials);
  const total = Math.max(extent([...times.values()])[1], 0.01);
  const [unit, unitName] = total > 300 ? [60, 'minutes'] : [1, 'seconds'];
  const x = linearScale([0, 1.03 * total / unit], [56, width - 8], 60);
  const y =
      logScale(logDomain(study.timed.map((trial) => trial.score)), [PROGRESS_HEIGHT - 38, 24], 34);
  const xOf = (trial) => x.at(times.get(trial.id) / unit);

  const steps = [];
  let record = Infinity;
  for (const trial of [...study.timed].sort((a, b) => xOf(a) - xOf(b))) {
    if (trial.score >= record) continue;
    if (steps.length > 0) steps.push([xOf(trial), y.at(record)]);
    record = trial.score;
    steps.push([xOf(trial), y.at(record)]);
  }
  return [
    yAxis(
        y, [x.from, x.to], (tick) => study.measure.text(tick, tickText),
        `median ${study.measure.name}`),
    xAxis(x, y.from, tickText, `${unitName} of tuning`),
    rug('failed', study.failures.map(xOf), y.to - 4, 10),
    polyline('line.plain', [...steps, [x.to, y.at(record)]]),
    study.drawingOrder.map((trial) => study.dot(trial, xOf(trial), y.at(trial.score))),
  ];
}

/** Lists the promotions, the newest first. */
function promotionTable(study) {
  const {promotions} = study.report;
  const rows = promotions.map((promotion) => {
    const gain = promotion.evidence.speedup_over_incumbent;
    return [
      dateText(promotion.evidence.promote_time), study.candidate(promotion),
      study.measure.text(study.measure.ofPromotion(promotion)), gain && `${figure(gain.ratio)}×`
    ];
  });
  return rows.length > 0 &&
      disclosure(
             false, counted(rows.length, 'promotion'),
             table(['When', 'Winner', 'Median', 'Gain'], 2, rows.reverse()));
}

function progressSection(study) {
  if (study.timed.length === 0)
    return emptySection('progress', 'Best so far', 'No trial has passed.');
  const keys =
      [['plain.line', 'best so far'], ...study.strategies.map(([name]) => [study.hue(name), name])];
  if (study.failures.length > 0) keys.push(['failed.tick', 'failed']);
  return section(
      'progress', 'Best so far', 'Each trial when it ended. Pauses of over a minute are left out.',
      chart(
          'Each trial, as tuning went on', PROGRESS_HEIGHT, (width) => drawProgress(study, width)),
      legend(keys), promotionTable(study));
}

// The Study that every section draws from: a hone.v1.Report, with its trials sorted and grouped.

/**
 * A hone.v1.Trial that passed, with one more field: `score`, its median under the study's Measure.
 * @typedef {!Object} TimedTrial
 */

/** Gives a [key, items] pair for each key, in the order in which the keys first appear. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
}

const ANSWER_NAMES = {
  PROVENANCE_TUNED: 'winner',
  PROVENANCE_PINNED: 'pinned'
};

class Study {
  /** @param {!Object} report A hone.v1.Report. */
  constructor(report) {
    this.report = report;
    /** A GetProfileResponse. */
    this.profile = report.profile;
    /** A hone.v1.Study. */
    this.about = report.profile.study;
    this.measure = measureOf(this.about.objective);
    this.failures = report.trials.filter((trial) => trial.status !== 'TRIAL_STATUS_OK');
    /** @type {!Array<TimedTrial>} The best first. */
    this.timed = report.trials.filter((trial) => trial.profile)
                     .map((trial) => ({...trial, score: this.measure.median(trial.profile)}))
                     .sort((a, b) => a.score - b.score);
    /** @type {TimedTrial|undefined} The study's answer. */
    this.best = this.timed.find((trial) => trial.id === this.profile.best?.trial_id);
    /** What the page calls the answer, which is "winner" only if it has won a final. */
    this.bestName = ANSWER_NAMES[this.profile.best?.provenance] ?? 'answer';
    /** @type {!Array<!Array>} Each strategy that passed with its trials, the best first. */
    this.strategies = groupBy(this.timed, (trial) => trial.strategy);
    this.hueOrder =
        [...new Set([...this.strategies.map(([name]) => name), ...this.about.workload.strategies])];
  }

  /** Says why the GetProfileResponse lacks the field named `record`. */
  omissionText(record) {
    const reason = this.profile.omissions[record];
    return reason ? `Not measured: ${reason}` : 'Not measured: there is no candidate to explain.';
  }

  /** Gives the CSS class of a strategy's colour. */
  hue(strategy) {
    return `hue${Math.max(0, this.hueOrder.indexOf(strategy)) % 8}`;
  }

  /** Shows a candidate's strategy, and those of its parameters whose names `shows` accepts. */
  candidate({strategy, params}, shows = () => true) {
    const chips = sortedEntries(params)
                      .filter(([name]) => shows(name))
                      .map(([name, value]) => html('code', `${name}=`, html('span', value)));
    return html('span.candidate', html(`b.key.${this.hue(strategy)}`, strategy), chips);
  }

  /** Gives the median and the rates of a PerformanceProfile. */
  figures(profile) {
    return [this.measure.text(this.measure.median(profile)), ...rateTexts(profile)].join(' · ');
  }

  /** Draws a TimedTrial as a dot with a tooltip. */
  dot(trial, x, y) {
    const hue = this.hue(trial.strategy);
    const mark = trial === this.best ?
        circle(`winner.${hue}`, x, y, 6) :
        circle(`dot.${hue}`, x, y, this.timed.length > 300 ? 2 : 3.5);
    return withTip(
        mark,
        () => [`${trial.strategy}, trial ${trial.id}`,
               assignments(trial.params),
               this.figures(trial.profile),
               counted(trial.profile.sample_count, 'sample'),
    ].filter(Boolean)
                  .join('\n'));
  }

  /** Gives the timed trials in the order to draw them, so that the answer lies on top. */
  get drawingOrder() {
    const others = this.timed.filter((trial) => trial !== this.best).reverse();
    return this.best ? [...others, this.best] : others;
  }
}

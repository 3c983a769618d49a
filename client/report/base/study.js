// What the sections share: a hone.v1.Report, and its trials in a handier form.

/**
 * A hone.v1.Trial that passed, with its median score.
 * @typedef {{id: string, strategy: string, params: !Object, profile: !Object, score: number}} Timed
 */

/**
 * @template T
 * @param {!Array<T>} items
 * @param {function(T): string} keyOf
 * @return {!Array<!Array>} Each key with its items, in the order first met.
 */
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
    /** @type {!Array<Timed>} The best first. */
    this.timed = report.trials.filter((trial) => trial.profile)
                     .map((trial) => ({...trial, score: this.measure.median(trial.profile)}))
                     .sort((a, b) => a.score - b.score);
    /** @type {Timed|undefined} The study's answer. */
    this.best = this.timed.find((trial) => trial.id === this.profile.best?.trial_id);
    /** What the answer is called: it is a winner only if it has won. */
    this.bestName = ANSWER_NAMES[this.profile.best?.provenance] ?? 'answer';
    /** @type {!Array<!Array>} Each strategy that passed with its trials, the best first. */
    this.strategies = groupBy(this.timed, (trial) => trial.strategy);
    this.hueOrder =
        [...new Set([...this.strategies.map(([name]) => name), ...this.about.workload.strategies])];
  }

  /**
   * @param {string} record A field of GetProfileResponse.
   * @return {string} Why it is absent.
   */
  whyNo(record) {
    const reason = this.profile.omissions[record];
    return reason ? `Not measured: ${reason}` : 'Not measured: there is no candidate to explain.';
  }

  /**
   * @param {string} strategy
   * @return {string} The class of its colour.
   */
  hue(strategy) {
    return `hue${Math.max(0, this.hueOrder.indexOf(strategy)) % 8}`;
  }

  /**
   * @param {{strategy: string, params: !Object}} candidate
   * @param {function(string): boolean=} shows Which parameters to name.
   * @return {!Element}
   */
  candidate({strategy, params}, shows = () => true) {
    const chips = sortedEntries(params)
                      .filter(([name]) => shows(name))
                      .map(([name, value]) => html('code', `${name}=`, html('span', value)));
    return html('span.candidate', html(`b.key.${this.hue(strategy)}`, strategy), chips);
  }

  /**
   * @param {!Object} profile A PerformanceProfile.
   * @return {string} Its median and rates.
   */
  figures(profile) {
    return [this.measure.text(this.measure.median(profile)), ...rateTexts(profile)].join(' · ');
  }

  /**
   * @param {Timed} trial
   * @param {number} x
   * @param {number} y
   * @return {!Element}
   */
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

  /** @return {!Array<Timed>} In the order to draw them, so that the answer lies on top. */
  get layered() {
    const others = this.timed.filter((trial) => trial !== this.best).reverse();
    return this.best ? [...others, this.best] : others;
  }
}

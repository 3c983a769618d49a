// Each parameter's effect: for each of its values, the trials that had it.

const MOST_VALUES = 12;
const VALUE_ROW_HEIGHT = 20;

/**
 * `values` holds [value, trials] pairs. `ratio` compares the worst value with the best value.
 * @typedef {{name: string, values: !Array<!Array>, leftOut: number, ratio: number}} Effect
 */

/**
 * Gives the Effect of each parameter that has varied, the largest first.
 * @param {!Array<TimedTrial>} trials One strategy's, the best first.
 */
function effectsOf(trials) {
  const effects = Object.keys(trials[0].params).sort(naturalOrder).map((name) => {
    const all = groupBy(trials, (trial) => trial.params[name]);
    const ratio = all.at(-1)[1][0].score / trials[0].score;
    const values = all.slice(0, MOST_VALUES).sort(([a], [b]) => naturalOrder(a, b));
    return {name, values, leftOut: all.length - values.length, ratio};
  });
  return effects.filter(({values}) => values.length > 1).sort((a, b) => b.ratio - a.ratio);
}

/** Draws one Effect, with a row for each value. `trials` are as for effectsOf(). */
function effectPanel(study, trials, {name, values, leftOut, ratio}) {
  const [best] = trials;
  const hue = study.hue(best.strategy);
  const bottom = VALUE_ROW_HEIGHT * values.length + 4;
  const longest = Math.min(12, extent(values.map(([value]) => value.length))[1]);
  const draw = (width) => {
    const left = Math.max(40, 7 * longest + 14);
    const x = logScale(
        [1, Math.max(1.1, 1.05 * trials.at(-1).score / best.score)], [left, width - 10], 36);
    const xOf = (trial) => x.at(trial.score / best.score);
    const rows = values.map(([value, withValue], k) => {
      const y = VALUE_ROW_HEIGHT * (k + 0.5) + 2;
      const span = [withValue[0], withValue.at(-1)].map(({score}) => study.measure.text(score));
      const tip = `${name}=${value}\n${counted(withValue.length, 'trial')}, ${span.join(' to ')}`;
      return [
        label(
            clipped(value, longest), left - 10, y + 4, 'end',
            withValue[0] === best ? 'strong' : 'halo'),
        svg(`rect.area.${hue}`, {x: left, y: y - 6, width: xOf(withValue[0]) - left, height: 12}),
        rug(hue, withValue.slice(1).map(xOf), y - 4, 8),
        circle(`dot.solid.${hue}`, xOf(withValue[0]), y, 4),
        withTip(
            svg('rect.target', {y: y - VALUE_ROW_HEIGHT / 2, width, height: VALUE_ROW_HEIGHT}),
            () => tip),
      ];
    });
    return [xGrid(x, 0, bottom), xAxis(x, bottom, (tick) => `${tickText(tick)}×`), rows];
  };
  return html(
      'div', html('h3', name, html('span.note', ` up to ${figure(ratio)}×`)),
      chart(`The trials for each value of ${name}`, bottom + 20, draw),
      leftOut > 0 && html('p.note', `${counted(leftOut, 'worse value')} left out`));
}

function parametersSection(study) {
  const title = 'Each parameter’s effect';
  const varied =
      study.strategies.map(([name, trials]) => ({name, trials, effects: effectsOf(trials)}))
          .filter(({effects}) => effects.length > 0);
  if (varied.length === 0)
    return emptySection('parameters', title, 'No parameter has passed with two values.');
  const groups = varied.map(({name, trials, effects}, k) => {
    const best = study.measure.text(trials[0].score);
    const summary = [
      html(`b.key.${study.hue(name)}`, name),
      html('span.note', ` ${counted(trials.length, 'trial')}, the best ${best}`)
    ];
    const panels = effects.map((effect) => effectPanel(study, trials, effect));
    return disclosure(
        k === 0 || name === study.best?.strategy, summary, html('div.columns', panels));
  });
  const note = [
    `The ${study.measure.name} as a multiple of the strategy’s best. `,
    'The dot is a value’s best trial, and the ticks its others. ',
    'The search favours what looks good, so a value tried seldom may look worse than it is.',
  ];
  return section('parameters', title, note, html('div', groups));
}

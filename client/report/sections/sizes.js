// The workload's winners at all the sizes tuned on this device.

const SIZES_HEIGHT = 220;

/**
 * Plots the winners' rates or medians against their sizes, if there are at least three.
 * @param {!Study} study
 * @param {!Array<!Object>} winners SizedWinners, the smallest first.
 * @param {!Array<string>} varying The names of the sizes in which they differ.
 */
function sizesChart(study, winners, varying) {
  const shown = winners.filter((winner) => winner.profile && winner.volume > 0);
  if (shown.length < 3) return [];
  const {measure} = study;
  const [title, valueOf, text] =
      [
        ['GFLOP/s', (profile) => profile.gflops, tickText],
        ['GB/s', (profile) => profile.memory_bandwidth_gbps, tickText],
        [`median ${measure.name}`, measure.median, (tick) => measure.text(tick, tickText)],
      ].slice(measure === ENERGY ? -1 : 0)
          .find(([, value]) => shown.every((winner) => value(winner.profile) > 0));
  const allSizesGrow = shown.slice(1).every(
      ({sizes}, k) => varying.every((name) => sizes[name] - shown[k].sizes[name] >= 0));
  const plot = chart('The winner at each size', SIZES_HEIGHT, (width) => {
    const x = logScale(logDomain(shown.map((winner) => winner.volume)), [56, width - 8], 64);
    const y = logScale(
        logDomain(shown.map((winner) => valueOf(winner.profile))), [SIZES_HEIGHT - 38, 24], 30);
    const place = (winner) => [x.at(winner.volume), y.at(valueOf(winner.profile))];
    const dots = shown.map((winner) => {
      const style = winner.study_id === study.about.id ? 'winner' : 'dot.solid';
      const tip = [
        assignments(winner.sizes), `${winner.strategy} ${assignments(winner.params)}`,
        study.figures(winner.profile)
      ];
      return withTip(
          circle(
              `${style}.${study.hue(winner.strategy)}`, ...place(winner),
              style === 'winner' ? 6 : 4),
          () => tip.join('\n'));
    });
    return [
      yAxis(y, [x.from, x.to], text, title), xAxis(x, y.from, sizeTick, varying.join(' × ')),
      allSizesGrow && polyline('guide', shown.map(place)), dots
    ];
  });
  return [
    plot,
    legend(groupBy(shown, (winner) => winner.strategy).map(([name]) => [study.hue(name), name]))
  ];
}

function sizesSection(study) {
  const {winners: all, has_more_winners: hasMore} = study.report;
  if (all.length === 0)
    return emptySection('sizes', 'Winners by size', 'No size has a winner yet.');
  const names = Object.keys(study.about.sizes).sort(naturalOrder);
  const varying = names.filter((name) => all.some(({sizes}) => sizes[name] !== all[0].sizes[name]));
  const volumeOf = ({sizes}) => varying.reduce((product, name) => product * sizes[name], 1);
  const winners = all.map((winner) => ({...winner, volume: volumeOf(winner)}))
                      .sort((a, b) => a.volume - b.volume);
  const hasRate = winners.some(({profile}) => profile && rateTexts(profile).length > 0);
  const rows = winners.map(
      (winner) => [names.map(
                       (name) => html(
                           winner.study_id === study.about.id ? 'b' : 'span',
                           countText(winner.sizes[name]))),
                   [[
                     study.candidate(winner),
                     winner.provenance === 'PROVENANCE_PINNED' && html('span.note', ' pinned')
                   ]],
                   [winner.profile && study.measure.text(study.measure.median(winner.profile))],
                   hasRate ? [winner.profile && rateTexts(winner.profile)[0]] : [],
  ].flat());
  const headings = [...names, 'Winner', 'Median', ...hasRate ? ['Rate'] : []];
  const note = [
    hasMore ? 'The newest studies on this device; there are more. ' : 'On this device. ',
    all.length > 1 ? 'This report’s sizes are in bold.' :
                     'To add sizes, run hone tune with --sweep.',
  ];
  return section(
      'sizes', 'Winners by size', note, sizesChart(study, winners, varying),
      table(headings, names.length + 1, rows));
}

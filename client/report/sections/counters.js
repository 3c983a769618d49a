// The instructions and the memory traffic of one run of the answer.

const INSTRUCTION_KINDS = [
  ['Floating-point', 'float_ops'],
  ['Integer', 'integer_ops'],
  ['Memory', 'memory_ops'],
  ['Control', 'control_ops'],
  ['Sub-group', 'wave_ops'],
  ['Atomic', 'atomic_ops'],
];

function countersSection(study) {
  const counts = study.profile.execution_stats;
  if (!counts)
    return emptySection('counters', 'Execution counts', study.omissionText('execution_stats'));
  const total = Number(counts.instructions_executed);
  const kinds = INSTRUCTION_KINDS.map(([name, field], k) => {
    const value = Number(counts[field]);
    return {
      name,
      hue: `hue${k}`,
      value,
      tip: `${name}\n${percentText(100 * value / total)} of the instructions`
    };
  });
  const traffic = (title, space) => factList(title, [
    ['Loads', countText(counts[`${space}_loads`])],
    ['Loaded', bytesText(counts[`${space}_load_bytes`])],
    ['Stores', countText(counts[`${space}_stores`])],
    ['Stored', bytesText(counts[`${space}_store_bytes`])],
  ]);
  const instructions = factList('Instructions, once for each wave', [
    ...kinds.map(({name, hue, value}) => [html(`span.key.${hue}`, name), countText(value)]),
    ['All', countText(counts.instructions_executed)],
  ]);
  const work = factList('Work', [
    ['FLOPs', countText(counts.flops)],
    ['Work-groups', countText(counts.workgroups_executed)],
    [`Waves of ${counts.wave_size}`, countText(counts.waves_executed)],
    ['Barriers', countText(counts.barriers)],
    ['Divergent branches', countText(counts.divergent_branches)],
  ]);
  const sampling =
      counts.sampled ? `, scaled up from ${counted(counts.sampled_workgroups, 'work-group')}` : '';
  return section(
      'counters', 'Execution counts',
      `One run of the candidate at the top of the page, counted in Oclgrind${sampling}.`,
      stackedBar(kinds, total),
      html(
          'div.columns', instructions, traffic('Global memory', 'device'),
          traffic('Local memory', 'local'), work));
}

// The failed trials by status, with their logs.

const MOST_LOGS = 10;  // For each status.
const MOST_NAMED = 4;  // For each log.

/** Shows the log that all of `trials` share, and the first few of their candidates. */
function failureLog(study, trials, open) {
  const {detail} = trials[0];
  const named = trials.slice(0, MOST_NAMED)
                    .map(
                        (trial) => html(
                            'p', study.candidate(trial), html('span.note', ` trial ${trial.id}`)));
  const others = trials.length - named.length;
  return disclosure(
      open,
      [
        clipped(detail.split('\n')[0], 160),
        html('span.note', ` · ${counted(trials.length, 'trial')}`)
      ],
      named, others > 0 && html('p.note', `and ${countText(others)} more`), html('pre', detail));
}

function failuresSection(study) {
  if (study.failures.length === 0) return emptySection('failures', 'Failures', 'No trial failed.');
  const commonest = (groups) => groups.sort(([, a], [, b]) => b.length - a.length);
  const groups =
      commonest(groupBy(study.failures, (trial) => trial.status)).map(([status, trials]) => {
        const logs = commonest(groupBy(trials, (trial) => trial.detail));
        const more = logs.length - MOST_LOGS;
        return html(
            'div',
            html(
                'h3.key.failed', status.replace('TRIAL_STATUS_', ''),
                html('span.note', ` ${counted(trials.length, 'trial')}`)),
            logs.slice(0, MOST_LOGS).map(([, alike], k) => failureLog(study, alike, k === 0)),
            more > 0 &&
                html('p.note', `${counted(more, 'more log')}: hone trials --all shows every one.`));
      });
  const tried = counted(study.report.trials.length, 'trial');
  const note = `${countText(study.failures.length)} of ${tried}. None of them can win.`;
  return section('failures', 'Failures', note, groups);
}

// The top of the page: what was tuned, what won, and what the figures say.

function pageHeader({about, report, measure}) {
  const {workload, device} = about;
  const isWarm = about.cache_mode === 'CACHE_MODE_WARM' || measure !== DEVICE_TIME;
  const caches = isWarm ? 'warm' : 'cold';
  return html(
      'header',
      html(
          'div', html('p.label', 'Hone report'),
          html(
              'h1', workload.name, ' ',
              html(
                  'small',
                  [assignments(about.sizes), about.dataset].filter(Boolean).join(', dataset '))),
          html('p.soft', workload.description)),
      html(
          'div.where', html('b', device.name),
          html('p.note', `${device.platform}, driver ${device.driver_version}`),
          html('p.note', `${measure.name}, ${caches} caches · ${dateText(report.create_time)}`)));
}

/** Makes one of the large figures, with its name above and a note below. */
const tile = (name, value, note) =>
    html('div.tile', html('p.label', name), html('strong', value), html('p.note', note));

/** Makes the tiles for the answer's median and rates. */
function scoreTiles({best, measure, profile}) {
  if (!best) return [];
  const {energy, median_time: time, sample_count: count} = best.profile;
  const interval = measure.interval(best.profile)?.map((end) => measure.text(end)).join(' to ');
  const spread = interval ? `95%: ${interval}` : `the median of ${counted(count, 'sample')}`;
  // Unlike the trial's own profile, this one may have rates from the execution counts.
  const [rate, otherRate] = rateTexts(profile.best.profile);
  return [
    tile(measure.name, measure.text(best.score), spread),
    energy && tile('Time', timeText(seconds(time)), `at ${figure(energy.watts)} W`),
    rate && tile('Rate', rate, otherRate),
    profile.best.prepare_time &&
        tile('Preparing', timeText(seconds(profile.best.prepare_time)), 'once for each operation')
  ];
}

/** Makes the tile for a Speedup over the default candidate, which may be undefined. */
function speedupTile(speedup) {
  if (!speedup) return [];
  if (speedup.verdict === 'VERDICT_TIE')
    return tile('Over the default', 'A tie', 'within the noise');
  const interval = speedup.lower ? `95%: ${figure(speedup.lower)}× to ${figure(speedup.upper)}×` :
                                   'not timed side by side';
  return tile('Over the default', `${figure(speedup.ratio)}×`, interval);
}

/** Says where a hone.v1.Best came from. */
function provenanceText(best) {
  const standing = {
    PROVENANCE_TUNED: 'Winner',
    PROVENANCE_PINNED: 'Pinned',
    PROVENANCE_SELECTED: 'Selected from the portfolio',
    PROVENANCE_NEIGHBOR: 'Not tuned here: the winner at nearby sizes',
  }[best.provenance];
  return standing ?? 'Not tuned: the default candidate';
}

function summarySection(study) {
  const {best, roofline} = study.profile;
  const tried = `of ${counted(study.about.candidate_count, 'candidate')}`;
  const failed = study.failures.length > 0 ? `; ${countText(study.failures.length)} failed` : '';
  const tiles = html(
      'div.tiles', scoreTiles(study),
      roofline &&
          tile(
              'Of its ceiling', percentText(roofline.efficiency),
              `${enumText(roofline.bound, 'BOUND_')}-bound`),
      speedupTile(best?.evidence?.speedup_over_default),
      tile('Trials', countText(study.report.trials.length), tried + failed));
  const answer = best ? html('div', html('p.label', provenanceText(best)), study.candidate(best)) :
                        html('p.absent', study.profile.omissions.best);
  return Object.assign(html('section', answer, tiles), {id: 'summary'});
}

/** Lists the checks that a hone.v1.Best has been through. */
function checkFacts(best) {
  if (!best?.checked) return [];
  const against = {
    REFERENCE_KIND_KERNEL: 'the reference',
    REFERENCE_KIND_EXPECTED: 'the expected data',
    REFERENCE_KIND_DEFAULT_CANDIDATE: 'the first candidate that ran only',
    REFERENCE_KIND_NAMED_CANDIDATE: 'a named candidate',
    REFERENCE_KIND_CALLER: 'the caller’s answer',
  }[best.reference];
  const share = best.accuracy?.worst_error_over_tolerance;
  const flagged = (count) => count > 0 && `${count} of ${best.profile.sample_count}`;
  return factList('Checks', [
    ['Compared with', against],
    [
      'Worst error',
      best.accuracy && (share > 0 ? `${percentText(100 * share)} of tolerance` : 'none')
    ],
    ['Checked again', best.verification && counted(best.verification.recheck_count, 'time')],
    ['Checked on', best.verification && counted(best.verification.data_set_count, 'data set')],
    ['Race check', best.verification?.race_check?.result.replace(/.*_/, '').toLowerCase()],
    ['Samples while throttled', flagged(best.profile?.throttled_sample_count)],
    ['Samples on a shared device', flagged(best.profile?.shared_sample_count)],
  ]);
}

function findingsSection({profile}) {
  const findings = profile.findings.length > 0 ?
      html('ul', profile.findings.map((finding) => html('li', finding))) :
      html('p.absent', 'Too little was measured to draw a finding from.');
  return section(
      'findings', 'Findings', '', findings, profile.notices.map((notice) => html('p.note', notice)),
      checkFacts(profile.best));
}

const pageFooter = ({about, report}) =>
    html('footer', `Hone ${report.version} · workload ${about.workload.id} · study ${about.id}`);

// One run from host to host, and the device's peaks and totals.

function stagesSection(study) {
  const {timings} = study.profile;
  if (!timings) return emptySection('stages', 'Upload and compute', study.omissionText('timings'));
  const whole = timings.upload_ms + timings.compute_ms;
  const stage = (name, hue, value) =>
      ({name, hue, value, tip: `${name}\n${timeText(value / 1000)}`});
  const host =
      [stage('Upload', 'hue6', timings.upload_ms), stage('Compute', 'hue3', timings.compute_ms)];
  const device =
      timings.kernel_ms === undefined ? [] : [stage('Kernels', 'muted', timings.kernel_ms)];
  const widest = Math.max(whole, timings.kernel_ms ?? 0);
  const bar = (title, parts) =>
      parts.length > 0 && html('div', html('p.note', title), stackedBar(parts, widest));
  const row = ({name, hue, value}) =>
      [html(`span.key.${hue}`, name),
       `${timeText(value / 1000)} · ${percentText(100 * value / whole)}`];
  const bands = timings.bands > 1 ? `in ${timings.bands} bands, whose transfers overlap kernels` :
                                    'in one band';
  return section(
      'stages', 'Upload and compute',
      'Upload stages the inputs; compute is the rest, until the result is back.',
      tile('Host to host', timeText(whole / 1000), bands), bar('By the wall clock', host),
      bar('By the device’s clock', device), factList('', [...host, ...device].map(row)));
}

function deviceSection(study) {
  const {peaks, device_stats: totals} = study.profile;
  const {device} = study.about;
  const rate = (gbps) => gbps > 0 && siText(gbps * 1e9, 'B/s');
  const time = (duration) => duration && timeText(seconds(duration));
  const share = (percent) => percent !== undefined && percentText(percent);
  const missing = (title, record) =>
      html('div', html('h3', title), html('p.absent', study.omissionText(record)));
  const measured = peaks ?
      [
        factList(
            'Peak bandwidth',
            [
              ['Copy', rate(peaks.copy_gbps)],
              ['Read', rate(peaks.read_gbps)],
              ['Upload', rate(peaks.upload_gbps)],
              ['Download', rate(peaks.download_gbps)],
            ]),
        factList(
            'Peak arithmetic',
            peaks.arithmetic.map(
                ({precision,
                  gflops}) => [enumText(precision, 'PRECISION_'), siText(gflops * 1e9, 'FLOP/s')])),
      ] :
      missing('Peaks', 'peaks');
  const used = totals ? factList(
                            'Totals over all jobs',
                            [
                              ['Kernel time', time(totals.total_kernel_time)],
                              ['Transfer time', time(totals.memory_transfer_time)],
                              ['Launches', countText(totals.kernel_launches)],
                              ['Time in kernels', share(totals.gpu_utilization)],
                              ['Bandwidth, of peak', share(totals.memory_bandwidth_utilization)],
                            ]) :
                        missing('Totals', 'device_stats');
  const limits = factList('Limits', [
    ['Compute units', countText(device.compute_units)],
    ['Work-group size', countText(device.max_work_group_size)],
    ['Local memory', bytesText(device.local_memory_bytes)],
    ['Global memory', bytesText(device.global_memory_bytes)],
  ]);
  return section('device', 'Device', device.name, html('div.columns', limits, measured, used));
}

// Draws the page from the hone.v1.Report that it holds as JSON. The build joins all the scripts
// into one, with this file last. Each part of the page is a function from a Study to an element.

/** Adds every part of the page, and redraws the charts whenever their width may have changed. */
function drawPage(study) {
  const parts = [
    pageHeader, summarySection, rangeSection, rooflineSection, findingsSection, finalistsSection,
    progressSection, stagesSection, parametersSection, sizesSection, countersSection,
    failuresSection, deviceSection, pageFooter
  ];
  document.title = `${study.about.workload.name} ${assignments(study.about.sizes)} · Hone report`;
  document.body.append(html('main', parts.map((part) => part(study))));
  drawCharts();
  addEventListener('resize', drawCharts);
  addEventListener('toggle', drawCharts, {capture: true});
  matchMedia('print').addEventListener('change', drawCharts);
  enableTooltips();
}

drawPage(new Study(JSON.parse(document.getElementById('data').textContent)));

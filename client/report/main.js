// Draws the page from the data that it holds. The scripts are joined into one, with this one last.

/** @param {!Study} study */
function drawPage(study) {
  const parts = [
    pageHeader, summarySection, rooflineSection, findingsSection, finalistsSection, progressSection,
    stagesSection, parametersSection, sizesSection, countersSection, failuresSection, deviceSection,
    pageFooter
  ];
  document.title = `${study.about.workload.name} ${assignments(study.about.sizes)} · Hone report`;
  document.body.append(html('main', parts.map((part) => part(study))));
  drawCharts();
  addEventListener('resize', drawCharts);
  addEventListener('toggle', drawCharts, {capture: true});
  matchMedia('print').addEventListener('change', drawCharts);
  followPointer();
}

drawPage(new Study(JSON.parse(document.getElementById('data').textContent)));

// SVG charts. Each is redrawn to fit its box, so that its text keeps its size on a phone.

/**
 * Makes an SVG element.
 * @param {string} kind A tag and its classes: "circle.dot".
 * @param {!Object} attributes
 * @param {...Content} content
 */
function svg(kind, attributes, ...content) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, typeof value === 'number' ? value.toFixed(1) : value);
  }
  return appendContent(element, content);
}

/** Makes a line through `points`, which are [x, y] pairs. `style` is its classes. */
const polyline = (style, points) =>
    svg(`polyline.${style}`, {points: points.flat().map((v) => v.toFixed(1)).join(' ')});

/** Makes a circle. `style` is its classes, joined by dots. */
const circle = (style, x, y, r) => svg(`circle.${style}`, {cx: x, cy: y, r});

/** Makes a row of short upright ticks, one at each of `xs`. */
const rug = (hue, xs, top, height) =>
    svg(`path.rug.${hue}`, {d: xs.map((x) => `M${x.toFixed(1)} ${top}v${height}`).join('')});

/** Makes a text whose baseline is at `y`. `anchor` is "start", "middle" or "end". */
const label = (text, x, y, anchor = 'middle', style = 'halo') =>
    svg(`text.${style}`, {x, y, 'text-anchor': anchor}, text);

/** Makes an upright grid line at each tick of the Scale `x`. */
const xGrid = (x, top, bottom) =>
    x.ticks.map((tick) => polyline('grid', [[x.at(tick), top], [x.at(tick), bottom]]));

/** Draws the Scale `x` at the height `y`. `text` formats a tick, and `title` is optional. */
const xAxis = (x, y, text, title) =>
    [polyline('axis', [[x.from, y], [x.to, y]]),
     x.ticks.map((tick) => label(text(tick), x.at(tick), y + 15)),
     title && label(title, (x.from + x.to) / 2, y + 33),
];

/** Draws the Scale `y`, with grid lines from `left` to `right`. `text` formats a tick. */
function yAxis(y, [left, right], text, title) {
  const mark = (tick) =>
      [polyline('grid', [[left, y.at(tick)], [right, y.at(tick)]]),
       label(text(tick), left - 8, y.at(tick) + 4, 'end'),
  ];
  return [y.ticks.map(mark), label(title, 0, y.to - 12, 'start')];
}

/** Gives the offset of the k-th dot, from -0.5 to 0.5: evenly spread, and the same every time. */
const jitter = (k) => (0.5 + k * 0.618034) % 1 - 0.5;

/** @type {!Map<!Element, function(number)>} Each chart's box, and what draws it at a width. */
const charts = new Map();

/**
 * Makes a chart's box, which stays empty until drawCharts().
 * @param {string} description For screen readers.
 * @param {number} height
 * @param {function(number): Content} draw Takes the width.
 */
function chart(description, height, draw) {
  const box = html('div.chart');
  box.style.minHeight = `${height}px`;
  let drawnWidth = 0;
  charts.set(box, (width) => {
    if (width === 0 || width === drawnWidth) return;
    drawnWidth = width;
    const attributes = {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': description};
    box.replaceChildren(svg('svg', attributes, draw(width)));
  });
  return box;
}

/** Draws the charts that are new or have changed their width. */
function drawCharts() {
  const widths = [...charts.keys()].map((box) => box.clientWidth);
  [...charts.values()].forEach((draw, k) => draw(widths[k]));
}

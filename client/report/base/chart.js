// SVG charts. Each is drawn at the width that it has, so that its text keeps its size on a phone.

/**
 * @param {string} kind A tag and its classes.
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
  return fill(element, content);
}

/**
 * @param {string} style
 * @param {!Array<!Array<number>>} points
 * @return {!Element}
 */
const polyline = (style, points) =>
    svg(`polyline.${style}`, {points: points.flat().map((v) => v.toFixed(1)).join(' ')});

/**
 * @param {string} style
 * @param {number} x
 * @param {number} y
 * @param {number} r
 * @return {!Element}
 */
const circle = (style, x, y, r) => svg(`circle.${style}`, {cx: x, cy: y, r});

/**
 * @param {string} hue
 * @param {!Array<number>} xs
 * @param {number} top
 * @param {number} height
 */
const rug = (hue, xs, top, height) =>
    svg(`path.rug.${hue}`, {d: xs.map((x) => `M${x.toFixed(1)} ${top}v${height}`).join('')});

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y Of the baseline.
 * @param {string=} anchor "start", "middle" or "end".
 * @param {string=} style
 * @return {!Element}
 */
const label = (text, x, y, anchor = 'middle', style = 'halo') =>
    svg(`text.${style}`, {x, y, 'text-anchor': anchor}, text);

/**
 * @param {Scale} x
 * @param {number} top
 * @param {number} bottom
 * @return {Content}
 */
const xGrid = (x, top, bottom) =>
    x.ticks.map((tick) => polyline('grid', [[x.at(tick), top], [x.at(tick), bottom]]));

/**
 * @param {Scale} x
 * @param {number} y
 * @param {function(number): string} text
 * @param {string=} title
 */
const xAxis = (x, y, text, title) =>
    [polyline('axis', [[x.from, y], [x.to, y]]),
     x.ticks.map((tick) => label(text(tick), x.at(tick), y + 15)),
     title && label(title, (x.from + x.to) / 2, y + 33),
];

/**
 * @param {Scale} y
 * @param {!Array<number>} span The left and right ends of the grid lines.
 * @param {function(number): string} text
 * @param {string} title
 * @return {Content}
 */
function yAxis(y, [left, right], text, title) {
  const mark = (tick) =>
      [polyline('grid', [[left, y.at(tick)], [right, y.at(tick)]]),
       label(text(tick), left - 8, y.at(tick) + 4, 'end'),
  ];
  return [y.ticks.map(mark), label(title, 0, y.to - 12, 'start')];
}

/**
 * @param {number} k
 * @return {number} From -0.5 to 0.5, evenly spread and the same each time.
 */
const jitter = (k) => (0.5 + k * 0.618034) % 1 - 0.5;

/** @type {!Map<!Element, function()>} */
const charts = new Map();

/**
 * @param {string} description For those who cannot see it.
 * @param {number} height
 * @param {function(number): Content} draw Takes the width.
 * @return {!Element} Empty until drawCharts().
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

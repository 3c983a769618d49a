// The page's elements. All text enters as text nodes, so none of it is ever parsed as HTML.

/** @typedef {Node|string|boolean|undefined|!Array<Content>} Content Falsy items are left out. */

/** Appends the Content to `parent`, and returns `parent`. */
function appendContent(parent, content) {
  for (const child of [content].flat(Infinity)) {
    if (child) parent.append(child);
  }
  return parent;
}

/**
 * Makes an HTML element.
 * @param {string} kind A tag and its classes: "p.note".
 * @param {...Content} content
 */
function html(kind, ...content) {
  const [tag, ...classes] = kind.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return appendContent(element, content);
}

/** Makes one card of the page. `note`, which may be empty, says how to read it. */
function section(id, title, note, ...content) {
  const heading = html('div', html('h2', title), note && html('p.note', note));
  return Object.assign(html('section', heading, content), {id});
}

/** Makes a card that only says why it has nothing to show. */
const emptySection = (id, title, reason) => section(id, title, '', html('p.absent', reason));

/** Makes a titled list of [name, value] rows. Rows without a value are left out. */
function factList(title, rows) {
  const known = rows.filter(([, value]) => value);
  return known.length > 0 &&
      html('dl', html('h3', title),
           known.map(([name, value]) => html('div', html('dt', name), html('dd', value))));
}

/**
 * Makes a table that scrolls.
 * @param {!Array<string>} headings
 * @param {number} firstNumber The columns from this one on are aligned to the right.
 * @param {!Array<!Array<Content>>} rows
 */
function table(headings, firstNumber, rows) {
  const row = (tag, cells) =>
      html('tr', cells.map((cell, k) => html(k < firstNumber ? tag : `${tag}.number`, cell)));
  const body = html('tbody', rows.map((cells) => row('td', cells)));
  return html('div.scroll', html('table', html('thead', row('th', headings)), body));
}

/** Makes a <details> element, which starts unfolded if `open`. */
const disclosure = (open, summary, ...content) =>
    Object.assign(html('details', html('summary', summary), content), {open});

/** Makes a legend from [classes, name] pairs. */
const legend = (keys) =>
    html('div.legend', keys.map(([hue, name]) => html(`span.key.${hue}`, name)));

/**
 * Makes a horizontal bar with a coloured piece for each part.
 * @param {!Array<{hue: string, value: number, tip: string}>} parts
 * @param {number} whole The value that fills the width.
 */
function stackedBar(parts, whole) {
  return html('div.bar', parts.filter((part) => part.value > 0).map(({hue, value, tip}) => {
    const piece = html(`span.${hue}`);
    piece.style.width = `${100 * value / whole}%`;
    return withTip(piece, () => tip);
  }));
}

/** @type {!WeakMap<!Element, function(): string>} */
const tips = new WeakMap();

/** Gives `element` a tooltip, and returns `element`. `text` is called when the tip is shown. */
function withTip(element, text) {
  tips.set(element, text);
  return element;
}

/** Shows the tooltip of whatever is pointed at or touched. */
function enableTooltips() {
  const tip = Object.assign(html('div'), {id: 'tip', hidden: true});
  document.body.append(tip);
  const show = ({target, clientX, clientY}) => {
    tip.hidden = !tips.has(target);
    if (tip.hidden) return;
    tip.textContent = tips.get(target)();
    tip.style.left = '0';  // So that it is measured at its full width.
    const above = clientY - tip.offsetHeight - 12;
    const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.min(clientX + 12, rightmost)}px`;
    tip.style.top = `${above < 0 ? clientY + 16 : above}px`;
  };
  addEventListener('pointermove', show);
  addEventListener('pointerdown', show);
  addEventListener('scroll', () => tip.hidden = true);
}

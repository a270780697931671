// What both pages use. Text reaches the document only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);

/** An element. Attributes named on... are listeners; those that are false or missing are left out. */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (children.length) refill(element, children);
  return element;
}

/** Children may be nested in arrays, and those that are false or missing are left out. */
function refill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
}

/** Browsers choose a font, and the shapes of Chinese characters, by the language. */
function languageOf(text) {
  if (/[\p{Script=Hiragana}\p{Script=Katakana}]/u.test(text)) return "ja";
  return /\p{Script=Han}/u.test(text) ? "zh" : null;
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Keeps a CSS variable at the height of an element that sticks to the top, for whatever must stay below it. */
function trackHeight(element, variable) {
  const update = () => document.documentElement.style.setProperty(variable, `${element.offsetHeight}px`);
  new ResizeObserver(update).observe(element);
}

/** Browsers leave what the keyboard has focused under a sticky element, whatever its scroll margin. */
function revealFocus({ target }) {
  if (target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest" });
}

// What the figures share: measuring labels, folding, and saving.

const FIGURE_FONT = { "font-family": "Helvetica, Arial, sans-serif", "font-size": 12 };
const PNG_SCALE = 4;
const LONGEST_PNG_SIDE = 16000; // Browsers draw no larger canvas.

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FIGURE_FONT["font-size"]}px ${FIGURE_FONT["font-family"]}`;
const textWidth = (text) => ruler.measureText(text).width;

const percent = (share) => `${Math.round(100 * share)}%`;
const descending = (places, values) => [...places].sort((one, other) => values[other] - values[one]);

/** On one line, and without the characters that XML forbids. */
const printable = (text) => text.replace(/[\s\p{Cc}\p{Cs}\ufffe\uffff]+/gu, " ");

function fitted(text, width) {
  if (textWidth(printable(text)) <= width) return printable(text);
  const characters = Array.from(printable(text)).slice(0, width);
  while (textWidth(`${characters.join("")}…`) > width) characters.pop();
  return `${characters.join("")}…`;
}

/** Folded, and drawn only while it is open. */
function figureBox(title, open) {
  const [heading, body] = [html("summary"), html("div")];
  let draw = null;
  const refresh = () => refill(body, element.open && draw?.());
  const element = html("details", { class: "figure", open, hidden: true, ontoggle: refresh }, heading, body);
  const show = (model, drawing) => {
    heading.replaceChildren(title, " ", html("span", { class: "faint" }, swatch(model), model));
    draw = drawing;
    element.hidden = false;
    if (element.isConnected) refresh();
  };
  return { element, show };
}

const markupOf = (figure) => new XMLSerializer().serializeToString(figure);

function saveSvg(figure, name) {
  download(`${name}.svg`, new Blob([markupOf(figure)], { type: "image/svg+xml" }));
}

async function savePng(figure, name) {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markupOf(figure))}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, LONGEST_PNG_SIDE / Math.max(image.width, image.height));
  const canvas = html("canvas", {
    width: Math.floor(image.width * scale),
    height: Math.floor(image.height * scale),
  });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, blob));
}
